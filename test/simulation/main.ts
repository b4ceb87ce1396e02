// `npm run simulate -- COUNT [--from SEED]` runs many seeds. `--seed SEED` replays one, and prints its steps if it fails.
//
// A seed drives the real tree, store and delivery over the fakes, in up to two windows on one session. Disk operations
// and port calls are parked, and the seed chooses what completes or fails, and what each model and the user do. log.ts,
// tasks.ts, queue.ts and spending.ts judge each step. Then the faults stop, and endings.ts and reading.ts judge the
// conversations.
//
// It does not stall a window between the lock check and the write that follows, since no lease can guard that instant.
// Nor does it kill a window in mid-reload or mid-switch, or change the limits at a reload.
//
// To see that it can fail, break the product: drop `mayCommit` in `ParentFile.write`, or return false from
// `Slots.#wouldDeadlock`.
import { parseArgs } from "node:util";
import { simulate } from "./run.ts";

/** A run of a few hundred seeds that misses one of these has stopped testing it. */
const MUST_REACH = [
  ...["completed", "failed", "aborted", "incomplete", "steered", "nested report", "depth 3", "crash in mid-task"],
  ...["SUBAGENT_BUSY", "LIVE_AGENT_LIMIT", "SUBAGENT_NAME_EXISTS", "STORE_ERROR", "ROOT_SCOPE_IN_USE"],
  ...["DELEGATION_CYCLE", "PROJECT_NOT_TRUSTED", "ABORTED"],
  ...["finished", "stop_subagent", "question", "side chat", "wait: reports", "wait: timeout", "wait: question"],
  ...["notice to the root", "notice to a lead", "report kept by a closing lead", "a run throws"],
  ...["reload in mid-task", "compaction in mid-task", "switch in mid-task", "return in mid-task"],
  ...["dialog in another session", "continued", "continued while detached", "report from a history"],
  ...["queued at depth 1", "queued at depth 2", "started from the queue", "stopped in the queue", "full queue"],
  ...["refused a deadlock", "reload with a queue", "quit with a queue", "detach with a queue", "crash with a queue"],
  ...["notice of a queued task", "continued from the queue", "capped in the queue"],
  ...["COST_LIMIT", "last call", "last call for a cap further up", "two calls past a cap"],
  ...[
    "rate limit",
    "usage limit",
    "wake held",
    "request refused",
    "a check throws",
    "descendants' cost carried on",
    "start under faulty settings",
  ],
  ...[
    "prompt kept for an ask",
    "steer kept for an ask",
    "notice of a report left behind",
    "report lost by a failed write",
  ],
];

const options = { seed: { type: "string" }, from: { type: "string", default: "1" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const first = Number(values.seed ?? values.from);
const count = values.seed ? 1 : Number(positionals[0] ?? 300);
if (!Number.isInteger(first) || !Number.isInteger(count) || count < 1) {
  console.error("Usage: npm run simulate -- [COUNT] [--from SEED], or --seed SEED");
  process.exit(2);
}

const reached = new Map();
const missing = () => (count >= 300 ? MUST_REACH.filter((name) => !reached.has(name)) : []);
let ran = 0;
// Some paths are reached by one seed in hundreds, and any change to the actions moves them to other seeds.
while (ran < count || (missing().length > 0 && ran < 3 * count)) {
  const seed = first + ran++;
  const failure = await simulate(seed, reached);
  if (!failure) continue;
  console.error(`Seed ${seed}: ${values.seed ? failure.message : failure.message.split("\n")[0]}`);
  console.error(`Replay it with: npm run simulate -- --seed ${seed}`);
  process.exit(1);
}
const counts = [...reached].sort().map(([name, seeds]) => `${name} ${seeds}`);
console.log(`${ran} seeds from ${first} held every invariant. Seeds that reached each path: ${counts.join(", ")}`);
const missed = missing();
if (missed.length > 0) {
  console.error(`No seed reached: ${missed.join(", ")}`);
  process.exitCode = 1;
}
