/** Draws our components directly, to look at every byte that would reach a terminal. */
import assert from "node:assert/strict";
import { Given, Then } from "@cucumber/cucumber";
import { initTheme } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import { letterCard, toolCard } from "../../src/ui/cards.ts";
import { agentRow } from "../../src/ui/rows.ts";
import { Transcript } from "../../src/ui/transcript.ts";

const plain = (_colour, text) => text;
const theme = { fg: plain, bg: plain, bold: (text) => text };
const ESC = "\x1b";
/** Colours, and the links and prompt marks that Pi's own components write. */
const PIS_OWN = new RegExp(`${ESC}\\[(?!31;5m)[\\d;]*m|${ESC}\\](8;;[^\\p{Cc}]*|133;.)(\x07|${ESC}\\\\)`, "gu");

Given(/^a child whose name, command and result are (".*")$/, async function (json) {
  this.text = JSON.parse(json);
  const name = this.text.trim();
  this.pauses.pause("work");
  await this.call("root", "subagent", { name, prompt: this.text });
  await this.reply(name, { text: this.text, calls: [{ name: "work", args: { command: this.text } }] });
  [this.view] = this.window.engine.controls.views();
  this.pauses.resume("work");
  await this.reply(name, { text: this.text });
});

Then(
  "its row, its cards and its transcript fit 20, 50 and 80 columns, with no escape sequence of its own",
  async function () {
    initTheme("dark");
    const { view, text } = this;
    const transcript = new Transcript(this.machine.fs, view.sessionFile, { requestRender() {} });
    await transcript.catchUp();
    transcript.showLive({ draft: { text, thinking: text }, outputs: {} });
    const failure = { content: [{ type: "text", text }], details: { ok: false, error: { message: text } } };
    const components = [true, false].flatMap((expanded) => [
      letterCard(this.reports("root")[0], { expanded }, theme),
      toolCard("subagent").renderCall({ name: text, prompt: text, agent_type: text }, theme, { expanded }),
      toolCard("subagent").renderResult(failure, { expanded }, theme, { isError: true }),
    ]);
    for (const width of [20, 50, 80]) {
      const conversation = Array.from({ length: transcript.length }, (_, at) => transcript.lines(at, width)).flat();
      assert(conversation.length > 5);
      for (const line of [
        agentRow(view, 0, width, theme),
        ...components.flatMap((it) => it.render(width)),
        ...conversation,
      ]) {
        assert(visibleWidth(line) <= width, `wider than ${width}: ${JSON.stringify(line)}`);
        assert.doesNotMatch(line.replace(PIS_OWN, ""), /[\p{Cc}\u202e]/u);
      }
    }
  },
);
