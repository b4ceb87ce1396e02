/**
 * One round: reload, switch away and back, and quit with detach at seeded moments, while a three-level tree is at
 * work. Nothing is killed, so every task must run to its end once and be reported once.
 */
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { eventually } from "../support/eventually.ts";
import { ScriptedModel } from "../support/model.ts";
import { RpcPi } from "../support/pi-process.ts";
import { REPOSITORY, Sandbox } from "../support/sandbox.ts";
import { serveModel } from "../support/server.ts";

const NAMES = ["a", "b"];
const DEPTH = 3;
const STEPS = 12;
const STEP_MS = 400;

const pause = fc.integer({ min: 0, max: 1200 });
const moves = fc.record({ how: fc.constantFrom("reload", "switch", "detach"), before: pause, away: pause });
const plans = fc.noBias(fc.array(moves, { minLength: 3, maxLength: 3 }));

const below = (agent) => NAMES.map((name) => (agent === "root" ? name : `${agent} > ${name}`));
const isLeaf = (agent) => agent.split(" > ").length === DEPTH;
const descendants = (agent) => (isLeaf(agent) ? [] : below(agent).flatMap((child) => [child, ...descendants(child)]));
const reportsOf = (child, messages) =>
  messages.filter(({ text }) => text.startsWith("[Subagent report") && text.includes(`Done: ${child}.`)).length;

/** It goes by the conversation alone, so a task that is continued in another process gets the same replies. */
async function reply({ agent, messages }) {
  const results = messages.filter(({ role }) => role === "tool");
  if (isLeaf(agent)) {
    await sleep(STEP_MS);
    return results.length < STEPS
      ? { calls: [{ name: "read", args: { path: "note.txt" } }] }
      : { text: `Done: ${agent}.` };
  }
  const unstarted = NAMES.filter(
    (name) =>
      !results.some(
        ({ text }) =>
          text.startsWith(`Task submitted to "${name}"`) ||
          (/^SUBAGENT_NAME_EXISTS/.test(text) && text.includes(`"${name}"`)),
      ),
  );
  if (unstarted.length > 0)
    return {
      calls: unstarted.map((name) => ({ name: "subagent", args: { name, prompt: "Go.", agent_type: "lead" } })),
    };
  return { text: below(agent).every((child) => reportsOf(child, messages)) ? `Done: ${agent}.` : "Waiting." };
}

/** Resolves to its moves, and to the tasks, each with its `fate`. */
export async function leavingRound(seed) {
  const [plan] = await fc.sample(plans, { seed, numRuns: 1 });
  const model = new ScriptedModel();
  const server = await serveModel(model);
  const sandbox = new Sandbox(server.url);
  sandbox.merge("subagents/setting.json", { max_live_agents: 14, on_switch: "keep", on_quit: "detach" });
  sandbox.merge("settings.json", { extensions: [join(REPOSITORY, "test/fixtures/reloader.ts")] });
  sandbox.write(`${sandbox.agentDir}/agents/lead.md`, "---\nallowSubagents: true\n---\n");
  sandbox.write(`${sandbox.cwd}/note.txt`, "A note.");
  const sessionPath = `${sandbox.home}/root.jsonl`;
  let pi = new RpcPi(sandbox, ["--session", sessionPath]);
  const latest = (agent) => model.of(agent).at(-1)?.messages ?? [];
  const isIdle = async () => !(await pi.send("get_state")).isStreaming;
  try {
    model.script = reply;
    await pi.send("prompt", { message: "Work." });
    await eventually(() => assert(pi.events.some(({ type }) => type === "agent_settled")), 60_000);
    for (const { how, before, away } of plan) {
      await sleep(before);
      await eventually(async () => assert(await isIdle()), 60_000);
      if (how === "reload") await pi.send("prompt", { message: "/reloader" });
      else if (how === "switch") await pi.send("new_session");
      else assert.deepEqual(await pi.quit(), { code: 0, signal: null });
      await sleep(how === "detach" ? 4 * away : away);
      if (how === "switch") await pi.send("switch_session", { sessionPath });
      if (how === "detach") pi = new RpcPi(sandbox, ["--session", sessionPath]);
      await pi.send("get_state");
    }
    const hasAll = () =>
      assert(
        below("root").every((child) => reportsOf(child, latest("root"))),
        "a report is missing",
      );
    await eventually(hasAll, 90_000);
    assert.deepEqual(await pi.quit(), { code: 0, signal: null });
    await eventually(() => assert.deepEqual(sandbox.occupants(), []), 20_000);
    const tasks = descendants("root").map((agent) => {
      const count = reportsOf(agent, latest(agent.split(" > ").slice(0, -1).join(" > ") || "root"));
      return { agent, prompt: "Go.", fate: ["neither", "reported"][count] ?? "repeated" };
    });
    return { moves: plan.map(({ how }) => how), tasks };
  } finally {
    await pi.kill();
    for (const pid of sandbox.detached()) process.kill(pid, "SIGKILL");
    server.close();
    sandbox.remove();
  }
}
