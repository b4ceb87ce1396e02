/** Draws our components directly, to look at every byte that would reach a terminal. */
import { initTheme } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { letterCard, toolCard } from "../src/ui/cards.ts";
import { agentRow } from "../src/ui/rows.ts";
import { Transcript } from "../src/ui/transcript.ts";
import { Conversation } from "./fakes/conversation.ts";
import { createDisk } from "./fakes/disk.ts";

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
  await transcript.catchUp();
  transcript.showLive({ draft: { text, thinking: text }, outputs: {} });
  return {
    render: (width) => Array.from({ length: transcript.length }, (_, at) => transcript.lines(at, width)).flat(),
  };
}

function cardsOf(text) {
  const report = { name: text, agentType: "general", outcome: "completed", result: text, notes: [text], usage };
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

test.each([
  "\u001b[2J\u001b]0;owned\u0007\u001b[31;5mred",
  "one\rtwo\u0008\u0008\u0000\u009b2J\u202e\tthree\nfour",
  "&#27;[2J [link](http://x/&#27;[2J)",
  "检查所有数据库迁移文件并且报告每一个发现的问题检查所有数据库迁移文件",
  "👩‍👩‍👧‍👦🎉🇯🇵".repeat(9),
])("UX12.1 UX12.2: a row, the cards and a transcript of %j fit the screen and do not drive it", async (text) => {
  for (const component of [rowOf(text), ...cardsOf(text), await transcriptOf(text)]) {
    for (const width of [20, 50, 80]) {
      const lines = component.render(width);
      expect(lines).not.toEqual([]);
      for (const line of lines) {
        expect(visibleWidth(line), line).toBeLessThanOrEqual(width);
        expect(line.replace(PIS_OWN, "")).not.toMatch(/[\p{Cc}\u202e]/u);
      }
    }
  }
});
