/** One round: kill a busy three-level tree with SIGKILL at a seeded moment, resume, and account for every agent and task. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { eventually } from "../support/eventually.ts";
import { ScriptedModel } from "../support/model.ts";
import { RpcPi } from "../support/pi-process.ts";
import { Sandbox } from "../support/sandbox.ts";
import { serveModel } from "../support/server.ts";
import { fateOf } from "./fate.ts";
import { Workload } from "./workload.ts";

const ROLL_CALL = "Roll call.";
/** The kill comes this long after that model request. The whole tree is up after about 30. */
const moments = fc.noBias(fc.record({ request: fc.integer({ min: 1, max: 70 }), ms: fc.integer({ min: 0, max: 60 }) }));

function rollCall({ agent, messages }, tasks) {
  const unanswered = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  if (!unanswered.some(({ text }) => text === ROLL_CALL)) return { text: "Here." };
  const names = [...new Set(tasks.filter(({ parent }) => parent === agent).map(({ name }) => name))];
  const calls = names.map((name) => ({ name: "ask_subagent", args: { name, prompt: ROLL_CALL, wait: true } }));
  return calls.length > 0 ? { calls } : { text: "Here." };
}

async function resume(pi, model, tasks) {
  const accepted = new Set(tasks.map(({ agent }) => agent));
  const before = model.requests.splice(0);
  await pi.send("prompt", { message: "/agents" });
  const isList = ({ method, message }) => method === "notify" && /^(Agents:|There are no agents)/.test(message);
  const list = await eventually(() => pi.events.find(isList)?.message ?? assert.fail(JSON.stringify(pi.events)));
  assert.doesNotMatch(list, /running/);
  assert(list.split("\n").filter((line) => line.includes("(lead)")).length >= accepted.size, list);

  model.script = (request) => rollCall(request, tasks);
  await pi.send("prompt", { message: ROLL_CALL });
  await eventually(() => assert(pi.events.some(({ type }) => type === "agent_settled")), 60_000);
  const results = model.requests.map(({ messages }) => messages.at(-1).text).filter((text) => /^[A-Z_]+: /.test(text));
  for (const agent of accepted) {
    const [request] = model.of(agent);
    assert(request, `${agent} could not be asked: ${results}`);
    const first = before.find((earlier) => earlier.agent === agent)?.messages[0].text;
    if (first) assert.equal(request.messages[0].text, first, `${agent} lost its history`);
  }
  assert.deepEqual(await pi.quit(), { code: 0, signal: null });
}

/** Rejects if an agent was lost. Resolves to the tasks that were accepted before the kill, each with its `fate`. */
export async function soakRound(seed) {
  const [moment] = await fc.sample(moments, { seed, numRuns: 1 });
  const model = new ScriptedModel();
  const server = await serveModel(model);
  const sandbox = new Sandbox(server.url);
  sandbox.merge("subagents/setting.json", { toolset: "full", max_live_agents: 14 });
  sandbox.write(`${sandbox.agentDir}/agents/lead.md`, "---\nallowSubagents: true\n---\n");
  sandbox.write(`${sandbox.cwd}/note.txt`, "A note.");
  const args = ["--session", `${sandbox.home}/root.jsonl`];
  let pi = new RpcPi(sandbox, args);
  try {
    const workload = new Workload(seed);
    const due = Promise.withResolvers();
    model.script = (request) => {
      if (model.requests.length === moment.request) due.resolve();
      return workload.reply(request);
    };
    await pi.send("prompt", { message: "Work." });
    await Promise.race([due.promise, pi.exited.then(() => assert.fail(`Pi ended by itself: ${pi.stderr}`))]);
    await sleep(moment.ms);
    await pi.kill();
    // A kill while Pi reads one of its own files leaves that file's lock. The next Pi would have to start 10 s later.
    for (const lock of fs.globSync(`${sandbox.agentDir}/*.json.lock`)) fs.rmdirSync(lock);
    pi = new RpcPi(sandbox, args);
    await pi.send("get_state");
    const tasks = workload.accepted(model.requests);
    await resume(pi, model, tasks);
    return tasks.map((task) => ({ ...task, fate: fateOf(task, model.of(task.parent)[0]) }));
  } finally {
    await pi.kill();
    server.close();
    sandbox.remove();
  }
}
