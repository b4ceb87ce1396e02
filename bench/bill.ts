/** What a whole job costs the root: its calls and its input, when the agents end at different times. */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PEER } from "./contenders.ts";
import { Rig, until } from "./rig.ts";

const ROOT_MS = 1000;
const ANSWER_CHARACTERS = 200;
/** Eight agents end this far apart. With 300 it is shorter, so that the job ends within a minute or two. */
const GAP_MS = { 8: 1500, 30: 1500, 300: 150 };
const CACHED_PRICE = 0.1;

const markOf = (n) => `Result ${n}:`;
const textOf = ({ body: { tools, messages } }) => JSON.stringify([tools, messages]);

function sharedLength(a, b) {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at;
}

async function job(rig, contender, count) {
  rig.rootMs = ROOT_MS;
  rig.rootText = "Waiting.";
  rig.childReply = async (request) => {
    const n = Number(/Do job (\d+)\./.exec(textOf(request))[1]);
    await sleep(ROOT_MS + GAP_MS[count] * (1 + (n % 8)));
    return { text: markOf(n).padEnd(ANSWER_CHARACTERS, " and so on") };
  };
  await rig.turn(Array.from({ length: count }, (_, n) => contender.call(`agent-${n}`, `Do job ${n}.`)));
  // Only a long silence shows that no more will come.
  const lastAt = () => Math.max(rig.root.at(-1).at, rig.children.at(-1)?.at ?? 0);
  for (let seen; seen !== lastAt() || rig.children.some(({ open }) => open); await sleep(15_000)) seen = lastAt();
  await until(() => rig.root.every(({ open }) => !open));

  const sent = rig.root.map(textOf);
  const cached = sent.map((text, at) => sharedLength(text, sent[at - 1] ?? ""));
  const total = (sizes) => sizes.reduce((sum, size) => sum + size, 0);
  const input = total(sent.map(({ length }) => length));
  const [first, second] = rig.children.map(textOf);
  return {
    results: Array.from({ length: count }, (_, n) => markOf(n)).filter((mark) => sent.at(-1).includes(mark)).length,
    calls: sent.length,
    input,
    billed: input - (1 - CACHED_PRICE) * total(cached),
    perTask: (sent.at(-1).length - sent[0].length) / count - ANSWER_CHARACTERS,
    shared: (100 * sharedLength(first, second)) / second.length,
  };
}

/** Each has its count of tasks, its figure, its title, and a check of our figure against the peer's. */
const ROWS = [
  [8, "calls", "root calls", (ours) => ours <= 4],
  [8, "input", "characters sent to the root's model", (ours, peer) => ours <= 0.7 * peer],
  [30, "results", "results", (ours) => ours === 30],
  [30, "calls", "root calls", (ours) => ours <= 4],
  [30, "input", "characters sent", (ours, peer) => ours <= 0.7 * peer],
  [30, "billed", "the same, with cached input at a tenth", (ours, peer) => ours <= 0.6 * peer],
  [30, "perTask", "characters added per task, beside the answer", (ours) => ours <= 700],
  [30, "shared", "share of a child's first request that its sibling has, %", (ours) => ours >= 98],
  [300, "results", "results", (ours) => ours === 300],
  [300, "calls", "root calls"],
  [300, "input", "characters sent", (ours, _peer, with30) => ours <= 10 * with30],
  [300, "perTask", "characters added per task, beside the answer", (ours) => ours <= 700],
];

/** Resolves to the lines of a Markdown table. The figures are counts, so one run of each is enough. */
export async function bill(everyone) {
  const contenders = everyone.filter(({ name }) => name === "ours" || name === PEER);
  const prepare = (sandbox) => {
    sandbox.write(join(sandbox.cwd, "AGENTS.md"), "".padEnd(16_384, "Keep each change small, and test it. "));
  };
  const results = { ours: {}, [PEER]: {} };
  for (const count of Object.keys(GAP_MS).map(Number))
    for (const contender of contenders) {
      console.error(`A whole job: ${count} tasks, ${contender.name}`);
      results[contender.name][count] = await Rig.with(
        { ...contender, prepare, settings: count > 256 ? { max_queued_tasks: count } : undefined },
        (rig) => job(rig, contender, count),
      );
    }
  const rows = ROWS.map(([count, key, title, isMet]) => {
    const [ours, peer] = ["ours", PEER].map((name) => results[name][count]?.[key]);
    const verdict = !isMet
      ? ""
      : isMet(ours, peer ?? Number.POSITIVE_INFINITY, results.ours[30][key])
        ? "met"
        : "MISSED";
    const needsPeer = peer === undefined && isMet?.length === 2;
    const cells = contenders.map(({ name }) => Math.floor(results[name][count][key]).toLocaleString("en"));
    return [`${count} tasks: ${title}`, ...cells, needsPeer ? "needs --peers" : verdict];
  });
  const names = contenders.map(({ name }) => name);
  return [["A whole job", ...names, "Our target"], ["---", ...names.map(() => "--:"), "---"], ...rows];
}
