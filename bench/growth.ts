/** How this package holds up as the numbers grow. Each trial resolves to `[what, figure, whether the target is met]`. */
import fs from "node:fs";
import { join } from "node:path";
import { readParentFiles } from "../test/support/entries.ts";
import { REPOSITORY } from "../test/support/sandbox.ts";
import { median } from "./compare.ts";
import { OURS } from "./contenders.ts";
import { Rig, until } from "./rig.ts";

const ms = (value) => `${Math.round(value)} ms`;
const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const foreground = (tool, name) => ({ name: tool, args: { name, prompt: "Go.", wait: true } });

function trial(measure) {
  const prepare = (sandbox) => {
    sandbox.env.NODE_OPTIONS = "--expose-gc";
    sandbox.merge("settings.json", { extensions: [join(REPOSITORY, "test/fixtures/census.ts")] });
  };
  return Rig.with({ ...OURS, prepare, settings: { toolset: "full", max_live_agents: 80 } }, measure);
}

async function census(rig) {
  await rig.pi.send("prompt", { message: "/census stalls" });
  return JSON.parse(rig.pi.events.findLast(({ method }) => method === "notify").message);
}

async function besideSiblings(rig) {
  const spawn = async (name) => {
    rig.childReply = undefined;
    const time = await rig.start([OURS.call(name, "Go.")]);
    await rig.finish();
    return time;
  };
  const first = await spawn("first");
  rig.childReply = { text: "Done." };
  for (let batch = 0; batch < 5; batch++)
    await rig.turn(many(40, (n) => foreground("subagent", `sibling-${batch}-${n}`)));
  const late = median([await spawn("late-1"), await spawn("late-2"), await spawn("late-3")]);
  return [
    "A spawn beside 200 finished siblings takes at most twice the first",
    `${ms(late)} against ${ms(first)}`,
    late <= 2 * first,
  ];
}

async function eighty(rig) {
  await rig.turn();
  await census(rig);
  await rig.start(many(80, (n) => OURS.call(`agent-${n}`, "Go.")));
  const starting = (await census(rig)).stallMs;
  await rig.finish();
  const ending = (await census(rig)).stallMs;
  const figure = `${ms(starting)} as all start at once, ${ms(ending)} as all end at once`;
  return ["80 live agents stall the root for at most 100 ms", figure, Math.max(starting, ending) <= 100];
}

async function thousand(rig) {
  Object.assign(rig, { rootMs: 0, childReply: { text: "Done." } });
  for (let n = 0; n < 1000; n++) {
    await rig.turn([foreground(n < 10 ? "subagent" : "ask_subagent", `agent-${n % 10}`)]);
    for (const list of [rig.root, rig.children, rig.model.requests, rig.pi.events]) list.length = 0;
  }
  // The first count collects what the second then finds gone.
  await census(rig);
  const { sessions, retained } = await census(rig);
  return [
    "1,000 tasks in a row retain none of their sessions",
    `${retained} of ${sessions}`,
    sessions === 1000 && retained === 0,
  ];
}

async function largeReply(rig) {
  const text = "All work and no play.\n".repeat(240_000);
  await rig.start([OURS.call("a", "Go.")]);
  const began = performance.now();
  rig.children[0].reply({ text });
  const { at } = await until(() => rig.root.find(({ messages }) => messages.at(-1).text.includes("[Cut at 50 KB")));
  return ["A 5 MB reply reaches the root, cut", ms(at - began), true];
}

async function largeHistory(rig) {
  rig.childReply = { text: "Done." };
  await rig.turn([foreground("subagent", "a")]);
  const { sessionFile } = readParentFiles(fs, rig.sandbox.agentDir)[0].children.a;
  const last = JSON.parse(fs.readFileSync(sessionFile, "utf8").trim().split("\n").at(-1));
  const message = { ...last.message, content: [{ type: "text", text: "x".repeat(10_000) }] };
  const lines = many(5000, (n) =>
    JSON.stringify({ ...last, id: `m${n}`, parentId: n ? `m${n - 1}` : last.id, message }),
  );
  fs.appendFileSync(sessionFile, `${lines.join("\n")}\n`);
  const time = await rig.start([foreground("ask_subagent", "a")]);
  return [
    "An agent with a 50 MB history is asked",
    ms(time),
    /: completed\n/.test(rig.root.at(-1).messages.at(-1).text),
  ];
}

export async function growth() {
  const rows = [];
  for (const measure of [besideSiblings, eighty, thousand, largeReply, largeHistory]) {
    console.error(`Growth: ${measure.name}`);
    const [what, figure, met] = await trial(measure);
    rows.push([what, figure, met ? "met" : "MISSED"]);
  }
  return [["Target", "Measured", ""], ["---", "--:", "---"], ...rows];
}
