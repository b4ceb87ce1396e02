/** The script of the agents that work on branches. Their edits are fixed, but the checks and the review are real. */
import { call, resultsOf } from "./conversation.ts";

/** A change, its review, and a step that needs it. */
export const FIXES = {
  percent: { agent_type: "implement", prompt: "Make a discount take off a percentage." },
  reviewer: { agent_type: "review", base: "percent", prompt: "Review the change to discounts." },
  receipt: { agent_type: "implement", base: "percent", prompt: "Add a receipt line for a discounted price." },
};
export const DEFECT = "a discount over 100% gives a price below zero";

const PERCENT = "cents - (cents * percent) / 100";
const LINE = `import { discount } from "./prices.js";

export const saleLine = (cents, percent) => \`\${percent}% off: \${money(discount(cents, percent))}\`;

export function money`;

/** By the agent, and then by the number of its task: the edit, and what it says of it. */
const EDITS = {
  percent: [
    [
      "src/prices.js",
      "cents - percent",
      PERCENT,
      "Take a percentage off in discounts\n\nThe percentage was taken off as cents.",
    ],
    ["src/prices.js", PERCENT, `Math.max(${PERCENT}, 0)`, "A price no longer goes below zero."],
  ],
  receipt: [
    [
      "src/receipt.js",
      "export function money",
      LINE,
      "Add a receipt line for a sale\n\nIt shows the percentage and the new price.",
    ],
  ],
};

const UNSCRIPTED = { text: "I got your message. Being scripted, I can only acknowledge it." };

function review(since) {
  const [diff] = resultsOf(since, "git_read");
  const range = /revisions (\w+\.\.\w+)/.exec(since[0].text)?.[1];
  if (!range) return UNSCRIPTED;
  if (!diff) return { text: "Reading the change.", calls: [call("git_read", { command: "diff", revisions: [range] })] };
  return { text: diff.includes("Math.max") ? "I found no defect." : `In src/prices.js, ${DEFECT}.` };
}

export function fixerReply(agent, messages, checkPauseMs) {
  const isAnswer = ({ role, calls }) => role === "assistant" && !calls;
  const since = messages.slice(messages.findLastIndex(isAnswer) + 1);
  if (agent === "reviewer") return review(since);
  const [path, oldText, newText, said] = EDITS[agent][messages.filter(isAnswer).length] ?? [];
  if (!path) return UNSCRIPTED;
  const [checks] = resultsOf(since, "bash");
  if (resultsOf(since, "edit").length === 0)
    return { text: "Working on it.", calls: [call("edit", { path, edits: [{ oldText, newText }] })] };
  if (!checks)
    return { text: "Running the checks.", calls: [call("bash", { command: `node check.js ${checkPauseMs}` })] };
  const count = (verdict) => checks.match(new RegExp(`^${verdict} `, "gm"))?.length ?? 0;
  return { text: `${said}\n\n${count("ok")} checks passed and ${count("FAIL")} failed.` };
}
