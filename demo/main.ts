/** The real Pi and this extension, in a temporary home, on a scripted model. Usage: main.ts [copy of demo/project] */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { PI_CLI, Sandbox } from "../test/support/sandbox.ts";
import { serveModel } from "../test/support/server.ts";
import { demoModel } from "./model.ts";
import { git, makeRepository } from "./repository.ts";
import { FIX, FIXED, SUMMARY, TASK } from "./root.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
const interactive = Boolean(process.stdin.isTTY && process.stdout.isTTY);
const project = process.argv[2] ?? join(import.meta.dirname, "project");

function prepare(sandbox, url) {
  makeRepository(sandbox, project);
  // A model with no price, under a name that says what it is in Pi's footer.
  const provider = { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "none" };
  sandbox.merge("models.json", { providers: { scripted: { ...provider, models: [{ id: "scripted-demo" }] } } });
  sandbox.merge("settings.json", { defaultModel: "scripted-demo" });
}

function startPi({ cwd, env }, args, stdio) {
  const { TERM, COLORTERM } = process.env;
  const pi = spawn(process.execPath, [PI_CLI, ...args], { cwd, env: { ...env, TERM, COLORTERM }, stdio });
  // Pi has to end first, or it would write to the home that we are about to remove.
  const stop = () => pi.kill("SIGTERM");
  for (const signal of SIGNALS) process.on(signal, stop);
  return pi.on("close", () => {
    for (const signal of SIGNALS) process.off(signal, stop);
  });
}

async function showTui(sandbox) {
  const [code] = await once(startPi(sandbox, [TASK], "inherit"), "close");
  return code ?? 1;
}

/** Gives one line to a Pi on the demo's session, and prints its answer. Rejects unless that has the expected text. */
async function say(sandbox, line, expected) {
  console.log(`\n> ${line}\n`);
  const pi = startPi(sandbox, ["--session", join(sandbox.home, "demo.jsonl"), "-p", line], ["ignore", "pipe", "pipe"]);
  const printed = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    pi[stream].setEncoding("utf8").on("data", (chunk) => {
      printed[stream] += chunk;
    });
  }
  const [code] = await once(pi, "close");
  // A command answers on stderr, while Pi repeats the session's last reply on stdout.
  const answer = printed[line.startsWith("/") ? "stderr" : "stdout"];
  process.stdout.write(answer);
  if (code === 0 && !pi.killed && answer.includes(expected)) return answer;
  throw new Error(`${printed.stderr}The demo did not get as far as "${expected}".`);
}

async function printOutcome(sandbox) {
  // A reader such as `head` may leave early, which must not stop the clean-up.
  process.stdout.on("error", () => {});
  console.log("The model in this demo is scripted; Pi, the subagents and their tools are real.");
  await say(sandbox, TASK, SUMMARY);
  await say(sandbox, FIX, FIXED);
  await say(sandbox, "/agents diff percent", "merges cleanly");
  await say(sandbox, "/agents diff receipt", "It lands after");
  await say(sandbox, "/agents merge percent receipt", "Merged subagents/receipt");
  for (const command of ["log -2 --stat --format=%n[%G?]%x20%s", "branch", "worktree list"])
    process.stdout.write(`\n$ git ${command}\n${git(sandbox, ...command.split(" "))}`);
  return 0;
}

const server = await serveModel(demoModel(interactive));
const sandbox = new Sandbox(server.url);
try {
  prepare(sandbox, server.url);
  process.exitCode = await (interactive ? showTui(sandbox) : printOutcome(sandbox));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  server.close();
  sandbox.remove();
}
