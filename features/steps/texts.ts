/** "… says …", for every text that a model or a user gets to see. */
import assert from "node:assert/strict";
import { defineParameterType, Then } from "@cucumber/cucumber";
import { assertSays, says } from "../support/matching.ts";
import { AGENT, agentOf } from "../support/parameters.ts";

async function request(world, agent) {
  if (agent === "root" && world.model.of("root").length === 0) await world.reply("root", { text: "ok" });
  return world.model.of(agent).at(-1) ?? assert.fail(`${agent} has not called its model`);
}

const TEXTS = {
  "the result": async (world) => (await world.result()).text,
  "the report": (world) => world.report.content,
  "the output": (world) => world.window.pi.stdout + world.window.pi.stderr,
  "the widget": (world) => world.window.screen.widget.join("\n"),
  "the status line": (world) => [...world.window.screen.statuses.values()].join("\n"),
  "the screen": async (world) => (await world.pi()).capture(),
  "what the user was told": async (world) => (await world.pi()).screen.notices.join("\n"),
  "the system prompt of AGENT": async (world, agent) => (await request(world, agent)).system,
  "the conversation sent for AGENT": async (world, agent) =>
    (await request(world, agent)).messages.map(({ text }) => text).join("\n"),
  "the description of TOOL for AGENT": async (world, agent, tool) =>
    (await request(world, agent)).tools.find(({ name }) => name === tool).description,
  "the file AGENT": (world, path) => world.machine.fs.readFileSync(world.machine.actual(path), "utf8"),
};

const pattern = (key) => key.replace("AGENT", `(?:${AGENT})`).replace("TOOL", "\\w+");

defineParameterType({
  name: "text",
  regexp: new RegExp(Object.keys(TEXTS).map(pattern).join("|")),
  transformer(subject) {
    const [, read] = Object.entries(TEXTS).find(([key]) => new RegExp(`^${pattern(key)}$`).test(subject));
    const agent = new RegExp(`(${AGENT})$`).exec(subject)?.[1];
    return async () => this.machine.shown(await read(this, agent && agentOf(agent), /of (\w+) for/.exec(subject)?.[1]));
  },
});

Then("{text} says {string}", function (read, phrase) {
  return this.eventually(async () => assertSays(await read(), phrase));
});

Then("{text} says:", function (read, table) {
  return this.eventually(async () => {
    for (const [phrase] of table.raw()) assertSays(await read(), phrase);
  });
});

Then("{text} says {string} once", function (read, phrase) {
  return this.eventually(async () => assert.equal((await read()).split(phrase).length - 1, 1, await read()));
});

Then("{text} does not say {string}", async function (read, phrase) {
  await this.machine.settle();
  const text = await this.eventually(read);
  assert(!says(text, phrase), `did not expect ${JSON.stringify(phrase)} in:\n${text}`);
});

Then("{text} no longer says {string}", function (read, phrase) {
  return this.eventually(async () => assert(!says(await read(), phrase), await read()));
});

Then("{text} is:", function (read, expected) {
  return this.eventually(async () => assert.equal(await read(), expected));
});

Then("{text} is empty", async function (read) {
  await this.machine.settle();
  await this.eventually(async () => assert.equal(await read(), ""));
});

Then("{text} has under {int} characters", async (read, limit) => {
  assert((await read()).length < limit);
});
