/**
 * The list of a caller's agents, and the hints that go with it. The calls of one reply end at different times, so a
 * list in each result would be both repeated and out of date. Only the last gets one, when all have ended.
 */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { quote } from "../model/errors.ts";
import type { Status } from "../model/status.ts";
import { joined } from "../shared/figures.ts";
import { field } from "../shared/json.ts";
import { textOf } from "../shared/text.ts";
import { nameText } from "./results.ts";
import { onlyUserStops } from "./specs.ts";

const MAX_LISTED = 10;

/** The tools whose results have `delegation_status`. */
const LISTING = ["subagent", "ask_subagent", "stop_subagent", "wait_subagents"];

export function statusText({ delegation, opening }: Status): string {
  const { directSubagents, directSubagentCount, activeDirectSubagentCount, liveAgents, maxLiveAgents, queuedTasks } =
    delegation;
  const running = directSubagents.filter(({ state }) => state === "running").slice(0, MAX_LISTED);
  const others = directSubagents.filter(({ state }) => state !== "running");
  const listed = [...running, ...others.slice(Math.max(others.length + running.length - MAX_LISTED, 0))];
  const omitted = directSubagentCount - listed.length;
  return joined(
    [
      `Your subagents: ${directSubagentCount}, ${activeDirectSubagentCount} running`,
      ...listed.map(({ name, agentType, state }) => `- ${nameText(name)} (role: ${agentType}): ${state}`),
      omitted > 0 && `(${omitted} more are not listed; their names still work)`,
      `Live agents in the whole tree: ${liveAgents} of ${maxLiveAgents}${opening ? `, including ${opening} still opening` : ""}`,
      queuedTasks !== undefined && `Queued tasks in the whole tree: ${queuedTasks}`,
    ],
    "\n",
  );
}

/** `results` are the `details` of one reply's results. */
function hintsFor(results: unknown[], now: Status | undefined, canStop: boolean): string {
  const namesOf = (...ends: string[]): string[] =>
    results.filter((it) => ends.includes(String(field(it, "status")))).map((it) => String(field(it, "name")));
  const started = namesOf("submitted", "queued");
  const running = now?.delegation.activeDirectSubagents.findLast(({ name }) => started.includes(name))?.name;
  const steered = namesOf("steered").at(-1);
  return joined(
    [
      running &&
        `Reports arrive by themselves. To redirect ${quote(running)}, call ask_subagent with name ${quote(running)} and isSteer: true.`,
      steered && !canStop && onlyUserStops(nameText(steered)),
    ],
    " ",
  );
}

/** `status` resolves to nothing if a report follows, which will have the list. Returns what removes the handler. */
export function listStatusOnce(
  pi: Pick<ExtensionAPI, "on" | "getActiveTools">,
  status: () => Promise<Status | undefined>,
): () => void {
  let lastCall: string | undefined;
  let results: unknown[] = [];
  return pi.on("message_end", async ({ message }) => {
    if (message.role === "assistant") {
      lastCall = message.content
        .filter((part) => part.type === "toolCall")
        .findLast(({ name }) => LISTING.includes(name))?.id;
      results = [];
    }
    if (message.role !== "toolResult") return undefined;
    const hasStatus = field(message.details, "delegation_status") !== undefined;
    if (hasStatus) results.push(message.details);
    if (message.toolCallId !== lastCall || results.length === 0) return undefined;
    const now = await status();
    const hints = hintsFor(results, now, pi.getActiveTools().includes("stop_subagent"));
    const text = joined([textOf(message.content), hints, now && statusText(now)], "\n\n");
    const details =
      now && hasStatus ? Object.assign({}, message.details, { delegation_status: now.delegation }) : message.details;
    return { message: { ...message, content: [{ type: "text", text }], details } };
  });
}
