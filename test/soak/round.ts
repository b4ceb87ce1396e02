/** One round: kill a busy three-level tree with SIGKILL at a seeded moment, resume, and ask every accepted agent. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { eventually } from "../support/eventually.ts";
import { ScriptedModel } from "../support/model.ts";
import { RpcPi } from "../support/pi-process.ts";
import { Sandbox } from "../support/sandbox.ts";
import { serveModel } from "../support/server.ts";

const NAMES = ["a", "b"];
const DEPTH = 3;
const ROLL_CALL = "Roll call.";
/** The kill comes this long after that model request. The whole tree is up after about 30. */
const moments = fc.noBias(fc.record({ request: fc.integer({ min: 1, max: 70 }), ms: fc.integer({ min: 0, max: 60 }) }));

const pathOf = ({ agent }) => (agent === "root" ? [] : agent.split(" > "));

/** Leaves use a tool and answer. The others start two children, and ask again whichever has reported. */
function busy(request) {
  const { messages } = request;
  const last = messages.at(-1);
  if (last.role === "tool") return { text: "Done." };
  if (pathOf(request).length === DEPTH) return { calls: [{ name: "read", args: { path: "note.txt" } }] };
  if (messages.length === 1)
    return { calls: NAMES.map((name) => ({ name: "subagent", args: { name, prompt: "Work.", agent_type: "lead" } })) };
  const name = /^\[Subagent report.*?"(\w)"/.exec(last.text)?.[1] ?? "a";
  return { calls: [{ name: "ask_subagent", args: { name, prompt: "More." } }] };
}

/** An agent counts as accepted once its model was called, or its parent's model was told so. */
function acceptedIn(requests) {
  const told = (request) =>
    request.messages.flatMap(({ text }) => {
      const name = /^Task submitted to "(\w)"/.exec(text)?.[1];
      return name ? [...pathOf(request), name].join(" > ") : [];
    });
  return new Set(
    requests.flatMap((request) => [...(request.agent === "root" ? [] : [request.agent]), ...told(request)]),
  );
}

function rollCall(request, accepted) {
  const { messages } = request;
  const unanswered = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  if (!unanswered.some(({ text }) => text === ROLL_CALL)) return { text: "Here." };
  const names = NAMES.filter((name) => accepted.has([...pathOf(request), name].join(" > ")));
  const calls = names.map((name) => ({ name: "ask_subagent", args: { name, prompt: ROLL_CALL, wait: true } }));
  return calls.length > 0 ? { calls } : { text: "Here." };
}

async function resume(pi, model, accepted, started) {
  await pi.send("prompt", { message: "/agents" });
  const isList = ({ method, message }) => method === "notify" && /^(Agents:|There are no agents)/.test(message);
  const list = await eventually(() => pi.events.find(isList)?.message ?? assert.fail(JSON.stringify(pi.events)));
  assert.doesNotMatch(list, /running/);
  assert(list.split("\n").filter((line) => line.includes("(lead)")).length >= accepted.size, list);

  model.requests.length = 0;
  model.script = (request) => rollCall(request, accepted);
  await pi.send("prompt", { message: ROLL_CALL });
  await eventually(() => assert(pi.events.some(({ type }) => type === "agent_settled")), 60_000);
  const results = model.requests.map(({ messages }) => messages.at(-1).text).filter((text) => /^[A-Z_]+: /.test(text));
  for (const agent of accepted) {
    const [request] = model.of(agent);
    assert(request, `${agent} could not be asked: ${results}`);
    if (started.has(agent)) assert.equal(request.messages[0].text, "Work.", `${agent} lost its history`);
  }
  assert.deepEqual(await pi.quit(), { code: 0, signal: null });
}

/** Rejects if anything was lost. Resolves to the number of agents that were asked. */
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
    const due = Promise.withResolvers();
    model.script = (request) => {
      if (model.requests.length === moment.request) due.resolve();
      return busy(request);
    };
    await pi.send("prompt", { message: "Work." });
    await Promise.race([due.promise, pi.exited.then(() => assert.fail(`Pi ended by itself: ${pi.stderr}`))]);
    await sleep(moment.ms);
    await pi.kill();
    // A kill while Pi reads one of its own files leaves that file's lock. The next Pi would have to start 10 s later.
    for (const lock of fs.globSync(`${sandbox.agentDir}/*.json.lock`)) fs.rmdirSync(lock);
    pi = new RpcPi(sandbox, args);
    await pi.send("get_state");
    const accepted = acceptedIn(model.requests);
    await resume(pi, model, accepted, new Set(model.requests.map(({ agent }) => agent)));
    return accepted.size;
  } finally {
    await pi.kill();
    server.close();
    sandbox.remove();
  }
}
