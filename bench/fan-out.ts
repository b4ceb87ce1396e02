/** Many typed tasks through the queue, and many agents under one cost cap. */
import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { USAGE } from "../test/support/model.ts";
import { median } from "./compare.ts";
import { OURS } from "./contenders.ts";
import { judged } from "./growth.ts";
import { Rig, until } from "./rig.ts";

const TASKS = 256;
const SLOTS = 8;
const MODEL_MS = 500;
const SCHEMA = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };

/** It adds up what the tasks return, so the sum shows that each result came back once. */
const script = (count) => ({
  name: "codemode",
  args: {
    code: `const run = (_, n) => tools.subagent({ name: "agent-" + n, prompt: "Return " + n, wait: true, output_schema: ${JSON.stringify(SCHEMA)} });
const results = await Promise.all(Array.from({ length: ${count} }, run));
text("Sum: " + results.reduce((sum, { output }) => sum + output.n, 0));`,
  },
});

export function trial(measure) {
  const prepare = (sandbox) => {
    sandbox.merge("settings.json", { defaultTools: ["read", "codemode"] });
    sandbox.write(`${sandbox.agentDir}/agents/lead.md`, "---\nallowSubagents: true\n---\n");
  };
  return Rig.with(
    { ...OURS, prepare, settings: { toolset: "full", max_live_agents: SLOTS, max_queued_tasks: 300 } },
    measure,
  );
}

async function typedTasks(rig, count, modelMs) {
  rig.childReply = async ({ messages }) => {
    await sleep(modelMs);
    const n = Number(/Return (\d+)/.exec(messages.at(-1).text)[1]);
    return { calls: [{ name: "submit_result", args: { n } }] };
  };
  let memory = 0;
  const sampling = setInterval(() => {
    memory = Math.max(memory, rig.memory ?? Number.NaN);
  }, 250);
  await rig.turn([script(count)]).finally(() => clearInterval(sampling));
  const { at, messages } = rig.root.at(-1);
  const { text } = messages.at(-1);
  if (!text.includes(`Sum: ${(count * (count - 1)) / 2}`)) throw new Error(`The script went wrong: ${text}`);
  return { ms: at - rig.calledAt, calls: rig.root.length, memory };
}

/** One reply hands out all the tasks. Resolves to the milliseconds of Pi's CPU for each, until the last has reported. */
export async function cpuPerTask(rig, count) {
  rig.childReply = { text: "Finished." };
  const run = async (tasks, from) => {
    const reports = () =>
      rig.pi.events.filter(({ type, message }) => type === "message_end" && message.details?.outcome);
    await rig.turn(Array.from({ length: tasks }, (_, n) => OURS.call(`agent-${from + n}`, "Go.")));
    await until(() => reports().length >= from + tasks);
  };
  // The first task loads the code.
  await run(1, 0);
  const before = rig.cpuMs;
  await run(count, 1);
  return (rig.cpuMs - before) / count;
}

/** A capped lead and its children all loop on a tool, and would for ever. */
async function overshoot(rig) {
  const [cap, workers] = [0.5, SLOTS - 1];
  const hire = Array.from({ length: workers }, (_, n) => OURS.call(`worker-${n}`, "Go."));
  rig.childReply = async (request) => {
    await sleep(MODEL_MS);
    return { calls: request === rig.children[0] ? hire : [{ name: "read", args: { path: "missing" } }] };
  };
  await rig.turn([
    { name: "subagent", args: { name: "lead", agent_type: "lead", prompt: "Go.", max_cost: cap, wait: true } },
  ]);
  const agents = new Set(rig.children.map(({ agent }) => agent)).size;
  if (agents !== SLOTS) throw new Error(`${agents} agents ran: ${rig.root.at(-1).messages.at(-1).text}`);
  return rig.children.length - cap / USAGE.cost;
}

export async function fanOut(rounds) {
  const [few, many, over, cpu30, cpu300] = [[], [], [], [], []];
  // This fills Pi's cache of compiled TypeScript, and is not counted.
  await trial((rig) => typedTasks(rig, 1, 0));
  for (let n = 1; n <= rounds; n++) {
    console.error(`Fan-out: round ${n} of ${rounds}, at a load of ${loadavg()[0].toFixed(1)}`);
    few.push(await trial((rig) => typedTasks(rig, SLOTS, 3000)));
    many.push(await trial((rig) => typedTasks(rig, TASKS, MODEL_MS)));
    over.push(await trial(overshoot));
    cpu30.push(await trial((rig) => cpuPerTask(rig, 30)));
    cpu300.push(await trial((rig) => cpuPerTask(rig, 300)));
  }
  const middle = (results, key) => median(results.map((result) => result[key]));
  const [ms, ideal] = [middle(many, "ms"), (TASKS / SLOTS) * MODEL_MS];
  const [memory, base] = [middle(many, "memory"), middle(few, "memory")];
  const [calls, extra] = [Math.max(...many.map((result) => result.calls)), Math.max(...over)];
  const rows = [
    [`${TASKS} typed tasks from one script cost two root model calls`, calls, calls === 2],
    [
      `They take at most 1.15 × the ideal ${ideal / 1000} s`,
      `${(ms / 1000).toFixed(1)} s, ${(ms / ideal).toFixed(2)} ×`,
      ms <= 1.15 * ideal,
    ],
    [
      `They use at most 1.2 × the memory of ${SLOTS} live agents`,
      `${Math.round(memory)} MB against ${Math.round(base)} MB, ${(memory / base).toFixed(2)} ×`,
      memory <= 1.2 * base,
    ],
    [
      "A task passes its cost cap by at most two calls per live agent",
      `${extra} calls for ${SLOTS} agents`,
      extra <= 2 * SLOTS,
    ],
    [
      "Each of 300 queued tasks takes at most 1.5 × the CPU of each of 30",
      `${median(cpu300).toFixed(0)} ms against ${median(cpu30).toFixed(0)} ms, ${(median(cpu300) / median(cpu30)).toFixed(2)} ×`,
      median(cpu300) <= 1.5 * median(cpu30),
    ],
  ];
  return judged(rows);
}
