/** An `implement` agent in a repository of 10,000 files with a 100 MB `node_modules`, against the plain commands. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { median } from "./compare.ts";
import { OURS } from "./contenders.ts";
import { judged, ms } from "./growth.ts";
import { census, Rig, until, withCensus } from "./rig.ts";

const TRACKED = 10_000;
/** With 10 files to a folder and 10 KB to a file, as is usual for npm's packages. */
const DEPENDENCIES = 10_000;
const PROBE = "node_modules/package-0/lib-0/0.js";

const shell = ({ cwd, env }, script) => execFileSync("sh", ["-ec", script], { cwd, env });
const namesIn = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder) : []);

function createProject(sandbox, share = 1) {
  const write = (path, n, bytes) => sandbox.write(join(sandbox.cwd, path), Buffer.alloc(bytes, `// Line of ${n}\n`));
  for (let n = 0; n < TRACKED * share; n++) write(`src/part-${n % 50}/unit-${n % 500}/${n}.js`, n, 2_000);
  // Most are small, and a few are bundles.
  for (let n = 0; n < DEPENDENCIES * share; n++)
    write(`node_modules/package-${n % 250}/lib-${n % 750}/${n}.js`, n, n % 100 === 0 ? 703_000 : 3_000);
  sandbox.write(join(sandbox.cwd, ".gitignore"), "node_modules/\n");
  sandbox.write(join(sandbox.home, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.invalid\n");
  shell(sandbox, "git init -qb main; git add -A; git -c gc.auto=0 commit -qm A; git gc -q");
  withCensus(sandbox);
}

function plain({ sandbox }, round) {
  shell(sandbox, "sync");
  const began = performance.now();
  shell(sandbox, `git worktree add -q -b plain-${round} ../plain; cp -a node_modules ../plain`);
  const time = performance.now() - began;
  shell(sandbox, "rm -rf ../plain; git worktree prune");
  return time;
}

/** Starts a task, lets it change a file, and ends it. */
async function task(rig, call) {
  const folder = join(rig.sandbox.agentDir, "subagents/worktrees");
  const before = rig.root.length;
  shell(rig.sandbox, "sync");
  const requestMs = await rig.start([call]);
  const callMs = rig.root[before + 1].at - rig.calledAt;
  const worktree = join(folder, namesIn(folder)[0]);
  const { ino, ctimeMs } = fs.statSync(join(worktree, PROBE));
  fs.appendFileSync(join(worktree, `${call.args.name}.txt`), "Work\n");
  const { reportMs } = await rig.finish();
  return { callMs, requestMs, reportMs, copy: `${ino} ${ctimeMs}` };
}

async function ours(rig, round) {
  const name = `agent-${round}`;
  const trashIsEmpty = () => until(() => namesIn(join(rig.sandbox.agentDir, "subagents/trash")).length === 0);
  await census(rig);
  const first = await task(rig, { name: "subagent", args: { name, prompt: "Go.", agent_type: "implement" } });
  await trashIsEmpty();
  const next = await task(rig, { name: "ask_subagent", args: { name, prompt: "Again." } });
  await rig.turn([{ name: "merge_subagent", args: { name } }]);
  if (!fs.existsSync(join(rig.sandbox.cwd, `${name}.txt`)))
    throw new Error(`${name} was not merged: ${rig.root.at(-1).messages.at(-1).text}`);
  await trashIsEmpty();
  return { ...first, next, stallMs: (await census(rig)).stallMs };
}

async function measure(rig, rounds) {
  const results = [];
  await rig.turn();
  for (let round = 0; round < rounds; round++) {
    // Whichever goes second meets a disk that has just deleted as much as it is to write.
    const early = round % 2 === 1 ? plain(rig, round) : undefined;
    const result = { ...(await ours(rig, round)), plainMs: early ?? plain(rig, round) };
    const { callMs, requestMs, plainMs, stallMs } = result;
    const figures = `call ${ms(callMs)}, request ${ms(requestMs)}, plain ${ms(plainMs)}, stall ${ms(stallMs)}`;
    console.error(`Worktrees: ${figures}, load ${loadavg()[0].toFixed(1)}`);
    results.push(result);
  }
  return results;
}

export async function worktrees(rounds) {
  const contender = { ...OURS, prepare: createProject, settings: { toolset: "full" } };
  // This fills Pi's cache of compiled TypeScript, and is not counted.
  const small = { ...contender, prepare: (sandbox) => createProject(sandbox, 0.01) };
  await Rig.with(small, (rig) => rig.turn().then(() => ours(rig, 0)));
  const results = await Rig.with(contender, (rig) => measure(rig, rounds));
  const of = (figure) => median(results.map(figure));
  const [call, request, plainMs] = [of((it) => it.callMs), of((it) => it.requestMs), of((it) => it.plainMs)];
  const copied = results.filter(({ copy, next }) => next.copy !== copy).length;
  const stall = Math.max(...results.map(({ stallMs }) => stallMs));
  return judged([
    [
      "The call returns within 200 ms",
      `${ms(call)}; a session's first, ${ms(results[0].callMs)}`,
      Math.max(call, results[0].callMs) <= 200,
    ],
    [
      "The child's first request comes, against `git worktree add` plus `cp -a`",
      `${ms(request)} against ${ms(plainMs)}: ${(request / plainMs).toFixed(2)} times`,
    ],
    [
      "A follow-up copies nothing",
      `${copied} of ${rounds} copied; its first request takes ${ms(of((it) => it.next.requestMs))}`,
      copied === 0,
    ],
    ["The root never stalls for 100 ms", `${ms(stall)} at most`, stall < 100],
    ["The child's last token to the root's request", ms(of((it) => it.reportMs))],
  ]);
}
