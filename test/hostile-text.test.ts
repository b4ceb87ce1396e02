/** Text that breaks Pi's components. The sizes are far past the bound, so that no machine is fast enough to format them. */
import { stripVTControlCharacters } from "node:util";
import { initTheme } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { bounded } from "../src/ui/bounded.ts";
import { letterCard, toolCard } from "../src/ui/cards.ts";
import { Transcript } from "../src/ui/screens/transcript.ts";
import { Conversation } from "./fakes/conversation.ts";
import { createDisk } from "./fakes/disk.ts";

const uncoloured = (_colour, text) => text;
const theme = { fg: uncoloured, bg: uncoloured, bold: (text) => text };

initTheme("dark");

function drawn(lines, width = 80) {
  expect(lines.filter((line) => visibleWidth(line) > width)).toEqual([]);
  return stripVTControlCharacters(lines.join("\n"));
}

function cardsOf(text, expanded) {
  const report = { name: "a", agentType: "general", outcome: "completed", result: text, notes: [], usage: { cost: 0 } };
  const details = { ...report, elapsedMs: 0, delegation_status: {} };
  const waited = { content: [], details: { reports: [details] } };
  return [
    letterCard({ details }, { expanded }, theme),
    letterCard({ details: { name: "a", agentType: "general", message: text } }, { expanded }, theme),
    toolCard("subagent").renderCall({ name: "a", prompt: text }, theme, { expanded }),
    toolCard("wait_subagents").renderResult(waited, { expanded }, theme, { isError: false }),
  ];
}

async function transcriptOf(...entries) {
  const [disk, file] = [createDisk(), "/work/history.jsonl"];
  disk.writeFileSync(file, `${JSON.stringify({ type: "session", id: "a", cwd: "/work/app" })}\n`);
  const conversation = new Conversation(disk, file);
  for (const entry of entries) conversation.append(entry);
  const transcript = new Transcript(disk, file, { requestRender() {} });
  transcript.catchUp();
  return transcript;
}

const message = (role, ...content) => ({ type: "message", message: { role, content } });

async function itemsOf(text, width) {
  const transcript = await transcriptOf(
    message("user", { type: "text", text }),
    message("assistant", { type: "text", text }),
    message("assistant", { type: "thinking", thinking: text }),
    { type: "custom_message", customType: "other", display: true, content: text },
  );
  return [0, 1, 2, 3].map((at) => transcript.lines(at, width));
}

test.each([
  ["nested quotes", ">".repeat(5_000), 80],
  ["nested lists", `${"- ".repeat(20_000)}a`, 80],
  ["nested LaTeX", `$$${"\\frac{".repeat(9_000)}a${"}{b}".repeat(9_000)}$$`, 80],
  ["quotes wider than the screen", `${">".repeat(900)}${" a".repeat(60_000)}`, 20],
  ["unclosed emphasis", "*a ".repeat(60_000), 80],
])("END05.1 END05.2: the cards and the window show %s as plain text", async (_name, body, width) => {
  const text = `**first**\n\n${body}\n\n**last**`;
  const cards = cardsOf(text, true).map((card) => card.render(width));
  for (const lines of [...cards, ...(await itemsOf(text, width))]) {
    expect(drawn(lines, width).match(/\*\*\w+\*\*/g)).toEqual(["**first**", "**last**"]);
  }
});

test("END05.1: a collapsed card of nested quotes stays short", () => {
  for (const card of cardsOf(">".repeat(1_990), false)) {
    expect(drawn(card.render(80))).toContain(">>>>>>>>");
    expect(card.render(80).length).toBeLessThan(10);
  }
});

test.each([
  ["a line of no width", "\u0301".repeat(50_000)],
  ["countless lines", "a\n".repeat(21_000)],
])("END05.1: a card cuts %s, which Pi would go over for every frame", (_name, text) => {
  const result = { content: [{ type: "text", text }] };
  const card = toolCard("list_subagents").renderResult(result, { expanded: true }, theme, { isError: false });
  expect(drawn(card.render(80)).slice(-100)).toContain("the rest is in its history");
});

test("END05.1 END05.2: 50 KB of prose, lists, tables and code keep their formatting", async () => {
  const prose = "Some **bold** prose that runs on for a while, as answers do. ".repeat(12);
  const part = `## Part\n\n${prose}\n\n- one\n  - two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n\`\`\`ts\nlet a = 1;\n\`\`\`\n\n`;
  const text = Array.from({ length: 62 }, (_, at) => part.replace("Part", `Part ${at}`)).join("");
  for (const lines of [cardsOf(text, true)[0].render(80), ...(await itemsOf(text, 80))]) {
    expect(drawn(lines)).toMatch(/Part 61.*Some bold prose.*│ 1 │ 2 │/s);
  }
});

test("END05.2: a call that is too slow to highlight is plain, and its reply is not", async () => {
  const call = {
    type: "toolCall",
    id: "call",
    name: "write",
    arguments: { path: "a.js", content: "a".repeat(190_000) },
  };
  const transcript = await transcriptOf(message("assistant", { type: "text", text: "I **write** it." }, call));
  expect(drawn(transcript.lines(0, 80))).toContain("I write it.");
  expect(drawn(transcript.lines(1, 80))).toMatch(/write\s+path: a\.js\s+content:\s+aaaa/);
});

test("END05.2: a message without content does not throw", async () => {
  const transcript = await transcriptOf({ type: "message", message: { role: "user" } });
  expect(drawn(transcript.lines(0, 80))).toContain("cannot be shown");
});

test("END05.2: a draft that has failed stays plain as it streams, and the next reply's is formatted", async () => {
  const transcript = await transcriptOf();
  const show = (text) => {
    transcript.showLive({ draft: { text, thinking: "" }, outputs: {} });
    return drawn(transcript.lines(0, 80));
  };
  expect(show(`${">".repeat(5_000)} **one**`)).toContain("**one**");
  expect(show("Only the **end** of a draft is sent")).toContain("the **end** of");
  show("");
  expect(show("The **next** reply")).toContain("The next reply");
});

test("END05.1 END05.2: a layout that never ends is stopped, and not tried again for the same text", () => {
  let tries = 0;
  const formatted = () => {
    tries++;
    for (;;);
  };
  const show = (width) => drawn(bounded({ text: "endless", formatted }).render(width));
  expect(show(80)).toContain("endless");
  tries = 0;
  expect(show(40)).toContain("endless");
  expect(tries).toBe(0);
});
