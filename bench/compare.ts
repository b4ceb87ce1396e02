/** The contenders side by side. Each trial runs all of them in turn, so that drift hits them alike. */
import { setTimeout as sleep } from "node:timers/promises";
import { Rig } from "./rig.ts";

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const PROCESS = "ours, process";

/** A target is `[factor, contender, its figure]`, or a plain limit. It is for "ours", unless another is named. */
const ROWS = [
  ["start", "Warm start, ms", [1.15, "bare"]],
  ["characters", "Characters added per request", [3600]],
  ["one", "Tool call to the child's first request, ms", [1.25, "floor"]],
  ["eight", "The same for 8 at once, ms", [1.25, "floor"]],
  ["report", "Child's last token to the root's request, ms", [2, "floor"]],
  ["calls", "Root model calls for 8 reports that end together", [2]],
  ["memory", "Memory with 8 live (PSS, all processes), MB", [1.15, "floor"]],
  ["apart", "Tool call to a process child's first request, ms", [1.3, "bare", "start"], PROCESS],
  ["idle", "Processes left once that child has reported", [0], PROCESS],
];

const tasks = (contender, count) =>
  Array.from({ length: count }, (_, n) => contender.call(`agent-${n}`, `Do job ${n}.`));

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
  const eight = await rig.start(tasks(contender, 8));
  await sleep(1000);
  const { memory } = rig;
  return { eight, memory, calls: (await rig.finish()).calls };
}

/** The short times are the noisy ones, so they are sampled more often. */
const ROUND = [single, single, single, single, single, batch];

/** Resolves to the lines of a Markdown table. */
export async function compare(contenders, rounds) {
  const results = new Map(contenders.map(({ name }) => [name, []]));
  const run = (trial, contender) => Rig.with(contender, (rig) => trial(rig, contender));
  // This fills Pi's cache of compiled TypeScript, and is not counted.
  for (const contender of contenders) await run(single, contender);
  for (let n = 1; n <= rounds; n++) {
    console.error(`Round ${n} of ${rounds}`);
    for (const trial of ROUND)
      for (const contender of contenders) results.get(contender.name).push(await run(trial, contender));
  }
  const raw = (name, key) => median(results.get(name).flatMap((result) => result[key] ?? []));
  const figure = (name, key) => (key === "characters" ? raw(name, key) - raw("bare", key) : raw(name, key));
  const names = [...results.keys()];
  const rows = ROWS.map(([key, title, [limit, base, baseKey = key], who = "ours"]) => {
    const ours = figure(who, key) / (base ? figure(base, baseKey) : 1);
    const target = base
      ? `${ours.toFixed(2)} × ${base}${baseKey === key ? "" : `'s ${baseKey}`}, of at most ${limit}`
      : `at most ${limit}`;
    const cells = names.map((name) =>
      figure(name, key) === undefined ? "" : Math.round(figure(name, key)).toLocaleString("en"),
    );
    return [title, ...cells, `${ours <= limit ? "met" : "MISSED"}: ${target}`];
  });
  return [["", ...names, "Our target"], ["---", ...names.map(() => "--:"), "---"], ...rows];
}
