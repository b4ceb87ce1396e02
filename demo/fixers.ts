/** The `implement` agents' side of the script. Their edits are fixed, but the checks and the conflict are real. */
import { call, resultsOf } from "./conversation.ts";

/** Two of them change the same line. */
export const FIXES = {
  currency: {
    prompt: "Take the currency sign from the environment.",
    path: "src/receipt.js",
    oldText: "  // TODO: support other currencies\n  return `$",
    newText: "  return process.env.CURRENCY + `",
  },
  percent: {
    prompt: "Make a discount take off a percentage.",
    path: "src/prices.js",
    oldText: "return cents - percent;",
    newText: "return cents - (cents * percent) / 100;",
  },
  floor: {
    prompt: "Never let a discount go below zero.",
    path: "src/prices.js",
    oldText: "return cents - percent;",
    newText: "return Math.max(cents - percent, 0);",
  },
};

const BOTH = "  return Math.max(cents - (cents * percent) / 100, 0);";

const edit = (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] });

/** The calls for a task, as far as the results so far decide them. Undefined for a task that is not in the script. */
function plan({ prompt, path, oldText, newText }, task, since) {
  if (task.includes(prompt)) return { did: `Changed ${path}.`, steps: [edit(path, oldText, newText)] };
  const command = /Run `(git merge [^`]+)`/.exec(task)?.[1];
  if (!command) return undefined;
  const conflict = /^<{7}[\s\S]*^>{7}.*/m.exec(resultsOf(since, "read")[0] ?? "")?.[0];
  const resolve = conflict ? [edit(path, conflict, BOTH), call("bash", { command: "git commit -a --no-edit" })] : [];
  return {
    did: `Resolved the conflict in ${path}, keeping both changes.`,
    steps: [call("bash", { command }), call("read", { path }), ...resolve],
  };
}

export function fixerReply(agent, messages, checkPauseMs) {
  const since = messages.slice(messages.findLastIndex(({ role, calls }) => role === "assistant" && !calls) + 1);
  const task = since.find(({ role }) => role === "user").text;
  const { did, steps } = plan(FIXES[agent], task, since) ?? {};
  if (!steps) return { text: "I got your message. Being scripted, I can only acknowledge it." };
  const checks = call("bash", { command: `node check.js ${checkPauseMs}` });
  const next = [...steps, checks][since.filter(({ role }) => role === "tool").length];
  if (next) return { text: next === checks ? "Running the checks." : "Working on it.", calls: [next] };
  const count = (verdict) =>
    resultsOf(since, "bash")
      .at(-1)
      .match(new RegExp(`^${verdict} `, "gm"))?.length ?? 0;
  return { text: `${did}\n\n${count("ok")} checks passed and ${count("FAIL")} failed.` };
}
