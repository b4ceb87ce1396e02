/** The words for an agent of any session. */
import { joined, money } from "../shared/figures.ts";
import type { Fs } from "../shared/fs.ts";
import { inert, pathLabel, shellWord } from "../shared/text.ts";
import type { PastAgent } from "../store/past.ts";

export const nameOf = ({ path }: PastAgent): string => pathLabel(path) || "(removed)";

/** In local time, such as `2026-03-01 14:05`. */
export function dateText({ at }: PastAgent): string {
  const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace("T", " ");
}

export function costText({ cost, isCostPartial }: PastAgent): string {
  return cost > 0 && isCostPartial ? `≥${money(cost)}` : money(cost);
}

export function resumeText(fs: Fs, { root: { sessionFile } }: PastAgent): string {
  if (!fs.existsSync(sessionFile)) return `Its session cannot be resumed: ${inert(sessionFile)} is not there.`;
  return `To resume its session: pi --session ${inert(shellWord(sessionFile))}`;
}

/** Those that have every word, in any case. */
export function matching(agents: PastAgent[], search: string): PastAgent[] {
  const words = search.toLowerCase().match(/\S+/g);
  if (!words) return agents;
  return agents.filter((agent) => {
    const { role, standing, branch, task, latestTask, history } = agent;
    const text = joined([dateText(agent), nameOf(agent), role, standing, branch, task, latestTask]).toLowerCase();
    return words.every((word) => text.includes(word) || (word.length >= 8 && history.endsWith(`${word}.jsonl`)));
  });
}
