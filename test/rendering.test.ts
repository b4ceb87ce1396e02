/** Draws our components directly, to look at every byte that would reach a terminal. */
import { stripVTControlCharacters } from "node:util";
import { initTheme, renderDiff } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test, vi } from "vitest";
import { letterCard, nestedLetterCard, toolCard } from "../src/ui/cards.ts";
import { agentRow } from "../src/ui/rows.ts";
import { DiffView } from "../src/ui/screens/diff.ts";
import { Transcript } from "../src/ui/screens/transcript.ts";
import { Conversation } from "./fakes/conversation.ts";
import { createDisk } from "./fakes/disk.ts";

vi.mock("@earendil-works/pi-coding-agent", async (original) => {
  const pi = await original();
  return { ...pi, renderDiff: vi.fn(pi.renderDiff) };
});

const plain = (_colour, text) => text;
const theme = { fg: plain, bg: plain, bold: (text) => text };
const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, cost: 0.01 };
const ESC = "\x1b";
/** Colours, and the links and prompt marks that Pi's own components write. */
const PIS_OWN = new RegExp(`${ESC}\\[(?!31;5m)[\\d;]*m|${ESC}\\](8;;[^\\p{Cc}]*|133;.)(\x07|${ESC}\\\\)`, "gu");

initTheme("dark");

/** A history in which the task, the reply, a call's argument and its result are all this text. */
async function transcriptOf(text) {
  const [disk, file] = [createDisk(), "/work/history.jsonl"];
  disk.writeFileSync(file, `${JSON.stringify({ type: "session", id: "a", cwd: "/work/app" })}\n`);
  const conversation = new Conversation(disk, file);
  const call = { type: "toolCall", id: "call", name: "bash", arguments: { command: text } };
  conversation.say("user", text);
  conversation.append({ type: "message", message: { role: "assistant", content: [{ type: "text", text }, call] } });
  conversation.say("toolResult", text, { toolCallId: "call" });
  const transcript = new Transcript(disk, file, { requestRender() {} });
  transcript.catchUp();
  transcript.showLive({ draft: { text, thinking: text }, outputs: {} });
  return {
    render: (width) => Array.from({ length: transcript.length }, (_, at) => transcript.lines(at, width)).flat(),
  };
}

function cardsOf(text) {
  const report = {
    name: text,
    agentType: "general",
    outcome: "completed",
    result: text,
    notes: [text],
    usage,
    branch: text,
  };
  const details = { ...report, elapsedMs: 0, delegation_status: {} };
  const failure = { content: [{ type: "text", text }], details: { ok: false, error: { message: text } } };
  return [true, false].flatMap((expanded) => [
    letterCard({ details }, { expanded }, theme),
    toolCard("subagent").renderCall({ name: text, prompt: text, agent_type: text }, theme, { expanded }),
    toolCard("subagent").renderResult(failure, { expanded }, theme, { isError: true }),
  ]);
}

function rowOf(text) {
  const live = { activity: text, turns: 1, elapsedMs: 0 };
  const view = { path: [text], role: "general", state: "running", usage, live };
  return { render: (width) => [agentRow(view, width, theme)] };
}

function diffOf(patch, facts = {}, rows = 24) {
  const diff = { branch: "b", stat: "", forecast: "", command: "git diff A B", patch, isCut: false, ...facts };
  return new DiffView({ label: "a", theme, rows: () => rows, actions: () => ["merge"], done() {} }, diff);
}

const header = (name) => `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n`;
const shown = (view) => view.render(80).map((line) => stripVTControlCharacters(line).trimEnd());

function hostileDiff(text) {
  const line = text.replaceAll("\n", "");
  const patch = `${header(line)}@@ -1,2 +1,2 @@ ${line}\n ${line}\n-${line}\n+${line}!`;
  return diffOf(patch, { branch: text, stat: text, forecast: text, command: text, isCut: true }, 200);
}

test("WT10.1: a diff numbers its lines, names what happened to each file, and marks hidden characters", () => {
  const patch = [
    `${header("a b.txt")}@@ -9,2 +9,2 @@\n 12 kept\n--- old\n+++ new\n@@ -40 +40,2 @@\n diff --git a/x b/x\n+\x1b[8mhid\u202eden`,
    "diff --git a/old b/new\nold mode 100644\nnew mode 100755\nrename from old\nrename to new",
    "diff --git a/p.png b/p.png\ndeleted file mode 100644\nBinary files a/p.png and /dev/null differ",
  ].join("\n");
  expect(shown(diffOf(patch)).slice(4, 15)).toEqual([
    " a b.txt",
    "    9 12 kept",
    " - 10 -- old",
    " + 10 ++ new",
    "      ...",
    "   40 diff --git a/x b/x",
    " + 41 ␛[8mhid�den",
    "",
    " new  was old · mode 100644 → 100755",
    "",
    " p.png  deleted · binary, not shown",
  ]);
});

test("WT10.1: changed lines have the colours that Pi gives its own diffs", () => {
  const drawn = diffOf(`${header("a")}@@ -1 +1 @@\n-one two\n+one three`)
    .render(80)
    .join("\n");
  for (const line of renderDiff("-  1 one two\n+  1 one three").split("\n")) expect(drawn).toContain(line);
});

const words = (seed, count) => Array.from({ length: count }, (_, at) => (at * seed) % 10).join(",");

test.each([
  ["empty lines", "+\n".repeat(1e6)],
  ["one line", `+${"*a ".repeat(7e5)}\n`],
  ["long changed lines", `-${words(3, 990)}\n+${words(7, 990).replaceAll(",", ";")}\n`.repeat(500)],
  ["short changed lines", `-${words(3, 60)}\n+${words(7, 60).replaceAll(",", ";")}\n`.repeat(8300)],
  ["files", `${header("a")}@@ -1 +1 @@\n+a\n`.repeat(4e4)],
])("WT10.1: a 2 MB patch of %s is drawn only where it is seen, and says how to see the rest", (_what, lines) => {
  renderDiff.mockClear();
  const view = diffOf(`${header("a")}@@ -1 +1 @@\n${lines}+Last`, { isCut: true });
  expect(shown(view).join("\n")).toContain("git diff A B");
  view.handleInput("\x1b[F");
  expect(shown(view).join("\n")).toContain("Last");
  const drawn = renderDiff.mock.calls.map(([text]) => text);
  expect(drawn.join("")).toContain("Last");
  expect(drawn.join("").length).toBeLessThan(20_000);
  // Pi compares the lines of one call in quadratic time, so a long line must go alone.
  const compared = drawn.filter((text) => text.includes("\n")).flatMap((text) => text.split("\n"));
  expect(compared.filter((line) => line.length > 200).length).toBe(0);
});

test("WT10.1: a card in an agent's window names the branch, since the name may be another agent's", () => {
  const details = { name: "x", outcome: "completed", notes: [], usage, elapsedMs: 0, delegation_status: {} };
  const text = (card, branch) =>
    card({ details: { ...details, branch } }, {}, theme)
      .render(80)
      .join("\n");
  expect(text(letterCard, "subagents/x-1")).toContain("/agents merge x ");
  expect(text(nestedLetterCard, "subagents/x-1")).toContain("/agents merge subagents/x-1");
  expect(text(letterCard, undefined)).not.toContain("/agents");
});

test.each([
  "\u001b[2J\u001b]0;owned\u0007\u001b[31;5mred",
  "one\rtwo\u0008\u0008\u0000\u009b2J\u202e\tthree\nfour",
  "&#27;[2J [link](http://x/&#27;[2J)",
  "检查所有数据库迁移文件并且报告每一个发现的问题检查所有数据库迁移文件",
  "👩‍👩‍👧‍👦🎉🇯🇵".repeat(9),
])(
  "UX12.1 UX12.2: a row, a diff, the cards and a transcript of %j fit the screen and do not drive it",
  async (text) => {
    for (const component of [rowOf(text), hostileDiff(text), ...cardsOf(text), await transcriptOf(text)]) {
      for (const width of [20, 50, 80]) {
        const lines = component.render(width);
        expect(lines).not.toEqual([]);
        for (const line of lines) {
          expect(visibleWidth(line), line).toBeLessThanOrEqual(width);
          expect(line.replace(PIS_OWN, "")).not.toMatch(/[\p{Cc}\u202e]/u);
        }
      }
    }
  },
);
