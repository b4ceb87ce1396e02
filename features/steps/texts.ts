/** "… says …", for every text that a model or a user gets to see. */
import assert from "node:assert/strict";
import { Then } from "@cucumber/cucumber";
import { assertSays, says } from "../support/matching.ts";
import { defineSubject } from "../support/parameters.ts";

const contentOf = ({ machine }, path) => machine.fs.readFileSync(path, "utf8");
const toolOf = (world, agent, tool) =>
  world.lastRequest(agent).tools.find(({ name }) => name === tool) ?? assert.fail(`no tool ${tool}`);

const TEXTS = {
  "the result": async (world) => (await world.result()).text,
  "the report": (world) => world.report.content,
  "the output": (world) => world.window.output,
  "the standard output": (world) => world.window.pi.stdout,
  "what the terminal was sent": (world) => JSON.stringify(world.window.sent).replaceAll("\\\\", "\\"),
  /** One line for each alert that `notify_command` got, if that is `cat >> /home/user/alerts`. */
  "the list of alerts": ({ machine: { fs, actual } }) => {
    const file = actual("/home/user/alerts");
    const lines = fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
    return lines.map((line) => Object.values(JSON.parse(line)).toSpliced(1, 1).join(": ")).join("\n");
  },
  "what the user's command printed": (world) => world.printed,
  "what was made ready for agents": (world) => world.machine.madeReady.join(", "),
  "the widget": (world) => world.screen.widget.join("\n"),
  "the status line": (world) => [...world.screen.statuses.values()].join("\n"),
  "the screen": (world) => world.window.capture(),
  "the window's refusal": (world) => world.windowRefusals.shift() ?? assert.fail("the window refused nothing"),
  "what the user was told": (world) => world.screen.notices.join("\n"),
  "the system prompt of NAME": (world, agent) => world.lastRequest(agent).system,
  "the conversation sent for NAME": (world, agent) =>
    world
      .lastRequest(agent)
      .messages.map(({ text }) => text)
      .join("\n"),
  "what is new in the last request of NAME": (world, agent) => {
    const { messages } = world.lastRequest(agent);
    const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    return news.map(({ text }) => text).join("\n");
  },
  "the description of WORD for NAME": (world, agent, tool) => toolOf(world, agent, tool).description,
  "the schema of WORD for NAME": (world, agent, tool) => JSON.stringify(toolOf(world, agent, tool).parameters),
  "the file NAME": (world, path) => contentOf(world, world.machine.actual(path)),
  "the history of NAME": (world, agent) => contentOf(world, world.history(agent)),
  "the previous session": (world) => contentOf(world, world.previousSession.sessionFile),
};

const shown =
  (read) =>
  async (world, ...names) =>
    world.machine.shown(await read(world, ...names));
defineSubject("text", Object.fromEntries(Object.entries(TEXTS).map(([phrase, read]) => [phrase, shown(read)])));

Then("{text} says {string}", function (read, phrase) {
  return this.eventually(async () => assertSays(await read(), phrase));
});

Then("{text} says:", function (read, table) {
  return this.eventually(async () => {
    for (const [phrase] of table.raw()) assertSays(await read(), phrase);
  });
});

Then("{text} says {string} once", async (read, phrase) => {
  const text = await read();
  assert.equal(text.split(phrase).length - 1, 1, text);
});

Then("{text} does not say {string}", async (read, phrase) => {
  const text = await read();
  if (says(text, phrase)) assert.fail(`did not expect ${JSON.stringify(phrase)} in:\n${text}`);
});

Then("a line of {text} matches {string}", function (read, pattern) {
  return this.eventually(async () => assert.match(await read(), new RegExp(pattern, "m")));
});

/** `<history>` stands for the path of the history of the agent that reported. */
Then("{text} is:", function (read, expected) {
  const history = () => this.machine.shown(this.history(this.report.details.name));
  return this.eventually(async () => assert.equal(await read(), expected.replace("<history>", history)));
});

Then("{text} is empty", async (read) => {
  assert.equal(await read(), "");
});

Then("{text} has under {int} characters", async (read, limit) => {
  const { length } = await read();
  assert(length < limit, `it has ${length}`);
});
