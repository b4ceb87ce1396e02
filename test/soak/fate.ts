import { answerTo } from "./workload.ts";

/**
 * What a task's parent knows of it, judged from the parent's first request after the resume. A notice names it either
 * as "interrupted", or as "undelivered" if it had ended and the kill took its report.
 */
export function fateOf({ prompt }, { messages }) {
  const count = (heading, words) =>
    messages.filter(({ text }) => text.startsWith(heading) && text.includes(words)).length;
  const [reports, notices] = [count("[Subagent report", answerTo(prompt)), count("[Subagent notice", `"${prompt}"`)];
  if (reports + notices > 1) return "repeated";
  if (reports > 0) return "reported";
  if (count("[Subagent notice", `"${prompt}" ended as`) > 0) return "undelivered";
  return notices > 0 ? "interrupted" : "neither";
}
