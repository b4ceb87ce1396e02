/** The contenders side by side. Each trial runs all of them in turn, so that drift hits them alike. */
import { setTimeout as sleep } from "node:timers/promises";
import { CROWD, PEER } from "./contenders.ts";
import { census, Rig, withCensus } from "./rig.ts";

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const PROCESS = "ours, process";

const TITLES = {
  start: "Warm start, ms",
  characters: "Characters added per request",
  one: "One spawn, ms",
  eight: "Eight spawns, ms",
  again: "Eight more, ms",
  report: "Report, ms",
  calls: "Root calls for eight reports",
  memory: "Memory with eight live, MB",
  quietStall: "Stall without agents, ms",
  stall: "Stall with eight, ms",
  apart: "A process child's spawn, ms",
  idle: "Processes left after it",
};

/** A target is `[factor, contender, its figure]`, or a plain limit. A row without one is `[]`. */
export const HOMES = {
  crowded: {
    packages: CROWD,
    targets: {
      start: [],
      one: [1.5, PEER],
      eight: [4, PEER],
      again: [1.5, PEER],
      report: [2, "floor"],
      memory: [1.2, "floor"],
      quietStall: [100],
      stall: [100],
    },
  },
  empty: {
    packages: [],
    targets: {
      start: [1.05, "floor"],
      characters: [3000],
      one: [1, PEER],
      eight: [1, PEER],
      report: [2, "floor"],
      calls: [2],
      memory: [1.05, "floor"],
      apart: [1.3, "bare", "start"],
      idle: [0],
    },
  },
};

const tasks = (contender, count, prefix = "agent") =>
  Array.from({ length: count }, (_, n) => contender.call(`${prefix}-${n}`, `Do job ${n}.`));

async function single(rig, contender) {
  const one = contender.call ? await rig.start(tasks(contender, 1)) : await rig.turn();
  const [{ system, body }] = rig.root;
  const common = { start: rig.startMs, characters: system.length + JSON.stringify(body.tools).length };
  await sleep(500);
  if (!contender.call) return { ...common, memory: rig.memory };
  const report = (await rig.finish(0)).reportMs;
  return { ...common, one, report, ...(contender.name === PROCESS && { apart: one, idle: rig.pids?.slice(1).length }) };
}

async function batch(rig, contender) {
  if (!contender.call) return {};
  await sleep(LATE_IMPORT_MS);
  const eight = await rig.start(tasks(contender, 8));
  await sleep(1000);
  const { memory } = rig;
  const { calls } = await rig.finish();
  return { eight, memory, calls, again: await rig.start(tasks(contender, 8, "later")) };
}

/** One of the crowd imports more of itself 2 s after it starts. In the root, that stall is the same with no agents. */
const LATE_IMPORT_MS = 3000;

/** A trial of its own, because the extension that watches the event loop would slow the others. */
async function stalls(rig, contender) {
  await census(rig);
  await rig.turn();
  await sleep(500);
  const quietStall = (await census(rig)).stallMs;
  if (!contender.call) return { quietStall };
  await sleep(LATE_IMPORT_MS);
  await census(rig);
  await rig.start(tasks(contender, 8));
  await sleep(LATE_IMPORT_MS);
  await rig.finish(0);
  return { quietStall, stall: (await census(rig)).stallMs };
}

/** The short times are the noisy ones, so they are sampled more often. */
const ROUND = [single, single, single, batch];

function verdict(figure, key, [limit, base, baseKey = key]) {
  if (limit === undefined) return "";
  const ours = figure(["apart", "idle"].includes(key) ? PROCESS : "ours", key) / (base ? figure(base, baseKey) : 1);
  if (Number.isNaN(ours)) return "needs --peers";
  const ratio = base ? `${ours.toFixed(2)} × ${base}${baseKey === key ? "" : `'s ${baseKey}`}, of ` : "";
  return `${ours <= limit ? "met" : "MISSED"}: ${ratio}at most ${limit}`;
}

/** Resolves to the lines of a Markdown table. */
export async function compare(home, everyone, rounds) {
  const { packages, targets } = HOMES[home];
  const contenders = everyone.filter(({ name }) => name !== PROCESS || targets.apart);
  const results = new Map(contenders.map(({ name }) => [name, []]));
  const run = (trial, contender) => {
    const prepare = trial === stalls ? withCensus : undefined;
    const setUp = { ...contender, packages: [...packages, ...contender.packages], prepare };
    return Rig.with(setUp, (rig) => trial(rig, contender));
  };
  // This fills Pi's cache of compiled TypeScript, and is not counted.
  for (const contender of contenders) await run(single, contender);
  for (let n = 1; n <= rounds; n++) {
    console.error(`The ${home} home: round ${n} of ${rounds}`);
    for (const trial of targets.stall ? [...ROUND, stalls] : ROUND)
      for (const contender of contenders) results.get(contender.name).push(await run(trial, contender));
  }
  const raw = (name, key) => median(results.get(name)?.flatMap((result) => result[key] ?? []) ?? []);
  const figure = (name, key) => (key === "characters" ? raw(name, key) - raw("bare", key) : raw(name, key));
  const cell = (value) => (value === undefined ? "" : Math.round(value).toLocaleString("en"));
  const names = [...results.keys()];
  const rows = Object.entries(targets).map(([key, target]) => [
    TITLES[key],
    ...names.map((name) => cell(figure(name, key))),
    verdict(figure, key, target),
  ]);
  return [[`The ${home} home`, ...names, "Our target"], ["---", ...names.map(() => "--:"), "---"], ...rows];
}
