/** The contenders side by side. Each trial runs all of them in turn, so that drift hits them alike. */
import { setTimeout as sleep } from "node:timers/promises";
import { CROWD, PEER } from "./contenders.ts";
import { census, Rig, withCensus } from "./rig.ts";

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const PROCESS = "ours, process";

const UNDER_PEER = [1, PEER];

/** Each row's title, and its target: `[factor, contender]`, or a plain limit. */
const ROWS = {
  start: ["Warm start, ms", 1.1, "floor"],
  characters: ["Characters added per request", 3000],
  first: ["Streamed: a session's first spawn, ms", ...UNDER_PEER],
  later: ["Streamed: a later one, ms", ...UNDER_PEER],
  streamedEight: ["Streamed: eight, ms", ...UNDER_PEER],
  one: ["Instant: a session's first spawn, ms"],
  eight: ["Instant: eight, ms"],
  again: ["Instant: eight more, ms"],
  report: ["Report, ms", 2, "floor"],
  calls: ["Root calls for eight reports", 2],
  memory: ["Memory with eight live, MB", 1.05, PEER],
  quietStall: ["Stall without agents, ms", 100],
  stall: ["Stall with eight, ms", 100],
  left: ["Processes left after a task"],
};

export const HOMES = { crowded: CROWD, empty: [] };

/** How long the scripted model takes to stream each call, in the streamed rows. */
const CALL_MS = 500;

/** Two of the crowd import more of themselves 2 s after they start. That stalls the root, with or without agents. */
const LATE_IMPORT_MS = 3000;

const tasks = (contender, count, prefix = "agent") =>
  Array.from({ length: count }, (_, n) => contender.call(`${prefix}-${n}`, `Do job ${n}.`));

async function single(rig, contender) {
  const one = contender.call ? await rig.start(tasks(contender, 1)) : await rig.turn();
  const [{ system, body }] = rig.root;
  const common = { start: rig.startMs, characters: system.length + JSON.stringify(body.tools).length };
  await sleep(500);
  if (!contender.call) return { ...common, memory: rig.memory };
  const report = (await rig.finish(0)).reportMs;
  return { ...common, one, report, left: rig.pids?.slice(1).length };
}

async function streamed(rig, contender, home) {
  if (!contender.call) return {};
  // Otherwise that stall would fall in the later spawn of whichever contender gets there at that moment.
  if (home === "crowded") await sleep(LATE_IMPORT_MS);
  rig.callMs = CALL_MS;
  const first = await rig.start(tasks(contender, 1));
  await rig.finish(0);
  return { first, later: await rig.start(tasks(contender, 1, "later")) };
}

async function streamedBatch(rig, contender) {
  if (!contender.call) return {};
  rig.callMs = CALL_MS;
  const streamedEight = await rig.start(tasks(contender, 8));
  await sleep(1000);
  return { streamedEight, memory: rig.memory };
}

async function batch(rig, contender) {
  if (!contender.call) return {};
  await sleep(LATE_IMPORT_MS);
  const eight = await rig.start(tasks(contender, 8));
  await sleep(500);
  const { calls } = await rig.finish();
  return { eight, calls, again: await rig.start(tasks(contender, 8, "later")) };
}

/** A trial of its own, because the extension that watches the event loop would slow the others. */
async function stalls(rig, contender) {
  await census(rig);
  await rig.turn();
  await sleep(500);
  const quietStall = (await census(rig)).stallMs;
  if (!contender.call) return { quietStall };
  await sleep(LATE_IMPORT_MS);
  await census(rig);
  rig.callMs = CALL_MS;
  await rig.start(tasks(contender, 8));
  await sleep(LATE_IMPORT_MS);
  await rig.finish(0);
  return { quietStall, stall: (await census(rig)).stallMs };
}

/** The short times are the noisy ones, so they are sampled more often. */
const ROUND = [single, streamed, streamed, streamedBatch, batch, stalls];

function verdict(figure, key, limit, base) {
  if (limit === undefined) return "";
  const ours = figure("ours", key) / (base ? figure(base, key) : 1);
  if (Number.isNaN(ours)) return "needs --peers";
  return `${ours <= limit ? "met" : "MISSED"}: ${base ? `${ours.toFixed(2)} × ${base}, of ` : ""}at most ${limit}`;
}

/** Resolves to the lines of a Markdown table. */
export async function compare(home, everyone, rounds) {
  const packages = HOMES[home];
  const contenders = everyone.filter(({ name }) => name !== PROCESS || home === "empty");
  const results = new Map(contenders.map(({ name }) => [name, []]));
  const run = (trial, contender) => {
    const prepare = trial === stalls ? withCensus : undefined;
    const setUp = { ...contender, packages: [...packages, ...contender.packages], prepare };
    return Rig.with(setUp, (rig) => trial(rig, contender, home));
  };
  // This fills Pi's cache of compiled TypeScript, and is not counted.
  for (const contender of contenders) await run(single, contender);
  for (let n = 1; n <= rounds; n++) {
    console.error(`The ${home} home: round ${n} of ${rounds}`);
    for (const trial of ROUND)
      for (const contender of contenders) results.get(contender.name).push(await run(trial, contender));
  }
  const raw = (name, key) => median(results.get(name)?.flatMap((result) => result[key] ?? []) ?? []);
  const figure = (name, key) => (key === "characters" ? raw(name, key) - raw("bare", key) : raw(name, key));
  const cell = (value) => (value === undefined ? "" : Math.round(value).toLocaleString("en"));
  const names = [...results.keys()];
  const rows = Object.entries(ROWS).map(([key, [title, ...target]]) => [
    title,
    ...names.map((name) => cell(figure(name, key))),
    verdict(figure, key, ...target),
  ]);
  return [[`The ${home} home`, ...names, "Our target"], ["---", ...names.map(() => "--:"), "---"], ...rows];
}
