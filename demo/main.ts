/** The real Pi and this extension, in a temporary home, on a scripted model. Usage: main.ts [copy of demo/project] */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { PI_CLI, Sandbox } from "../test/support/sandbox.ts";
import { serveModel } from "../test/support/server.ts";
import { demoModel } from "./model.ts";
import { SUMMARY, TASK } from "./root.ts";

const interactive = Boolean(process.stdin.isTTY && process.stdout.isTTY);
const project = process.argv[2] ?? join(import.meta.dirname, "project");

function prepare(sandbox, url) {
  cpSync(project, sandbox.cwd, { recursive: true });
  // A model with no price, under a name that says what it is in Pi's footer.
  const provider = { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "none" };
  sandbox.merge("models.json", { providers: { scripted: { ...provider, models: [{ id: "scripted-demo" }] } } });
  sandbox.merge("settings.json", { defaultModel: "scripted-demo" });
}

function startPi({ cwd, env }, args, stdio) {
  const { TERM, COLORTERM } = process.env;
  const pi = spawn(process.execPath, [PI_CLI, ...args], { cwd, env: { ...env, TERM, COLORTERM }, stdio });
  // Pi has to end first, or it would write to the home that we are about to remove.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => pi.kill("SIGTERM"));
  return pi;
}

async function showTui(sandbox) {
  const [code] = await once(startPi(sandbox, [TASK], "inherit"), "close");
  return code ?? 1;
}

async function printOutcome(sandbox) {
  // A reader such as `head` may leave early, which must not stop the clean-up.
  process.stdout.on("error", () => {});
  console.log(`The model in this demo is scripted; Pi, the subagents and their tools are real.\n\n> ${TASK}\n`);
  const pi = startPi(sandbox, ["-p", TASK], ["ignore", "pipe", "inherit"]);
  let outcome = "";
  pi.stdout.setEncoding("utf8").on("data", (chunk) => {
    outcome += chunk;
  });
  const [code] = await once(pi, "close");
  process.stdout.write(outcome);
  if (code === 0 && outcome.includes(SUMMARY)) return 0;
  console.error("The demo did not reach its summary.");
  return code || 1;
}

const server = await serveModel(demoModel(interactive));
const sandbox = new Sandbox(server.url);
try {
  prepare(sandbox, server.url);
  process.exitCode = await (interactive ? showTui(sandbox) : printOutcome(sandbox));
} finally {
  server.close();
  sandbox.remove();
}
