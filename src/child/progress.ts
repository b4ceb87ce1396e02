/** What a child tells its link while it works: activity, streamed text and finished tool calls. */
import { join, relative } from "node:path";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import type { ToolUse } from "../model/task.ts";
import { FILE_WRITERS, SHELLS } from "../pi-compat/rules.ts";
import { realPath } from "../process/environment.ts";
import { isInside } from "../shared/fs.ts";
import { field } from "../shared/json.ts";
import { digestOf, oneLine, textOf } from "../shared/text.ts";
import type { Link, MountSpec } from "../tree/session-port.ts";
import { fileMeant } from "./worktree-guard.ts";

export function reportActivity(session: AgentSession, link: Link): void {
  const running = new Map<string, string>();
  const reportTools = (): void => {
    const activities = [...running.values()];
    const runsCommand = activities.some((activity) => SHELLS.some((shell) => activity.startsWith(`${shell} `)));
    link.progress({ activity: activities.at(-1) ?? "thinking", runsCommand });
  };

  session.subscribe((event) => {
    switch (event.type) {
      case "turn_start":
        return reportTools();
      case "tool_execution_start":
        running.set(event.toolCallId, toolActivity(event.toolName, event.args));
        return reportTools();
      case "tool_execution_end":
        running.delete(event.toolCallId);
        return reportTools();
      case "auto_retry_start":
        return link.progress({ activity: `retrying, attempt ${event.attempt} of ${event.maxAttempts}` });
      case "compaction_start":
        return link.progress({ activity: "compacting" });
    }
  });
}

const EVERY_MS = 50;
const MAX_CHARACTERS = 20_000;

/** Sends the link the latest part of the reply and of each running tool's output, at most once every `EVERY_MS`. */
export function reportStreams(session: AgentSession, link: Link): void {
  let reply: AssistantMessage | undefined;
  const outputs = new Map<string, string>();
  let timer: NodeJS.Timeout | undefined;
  const now = (): void => {
    clearTimeout(timer);
    timer = undefined;
    const parts = reply?.content ?? [];
    const thinking = parts.map((part) => (part.type === "thinking" ? part.thinking : "")).join("");
    const draft = { text: textOf(parts).slice(-MAX_CHARACTERS), thinking: thinking.slice(-MAX_CHARACTERS) };
    link.progress({ draft, outputs: Object.fromEntries(outputs) });
  };
  const soon = (): void => {
    timer ??= setTimeout(now, EVERY_MS);
  };

  session.subscribe((event) => {
    switch (event.type) {
      case "message_update":
        if (event.message.role === "assistant") reply = event.message;
        return soon();
      case "tool_execution_update":
        outputs.set(event.toolCallId, textOf(event.partialResult?.content ?? []).slice(-MAX_CHARACTERS));
        return soon();
      // Send the finished reply once more, so that the root has it if this process dies. Then clear it, because from
      // now on it is read from the history.
      case "message_end":
        if (reply) now();
        if (event.message.role === "assistant") reply = undefined;
        if (event.message.role === "toolResult") outputs.delete(event.message.toolCallId);
        return now();
      case "queue_update":
        return link.progress({ steers: [...event.steering] });
    }
  });
}

// What a child's tool calls show of its work.

const KEY_ARGUMENTS = ["command", "pattern", "path", "name", "query", "url"];

/** A tool with its key argument, such as `bash npm test`. */
export function toolActivity(tool: string, args: unknown): string {
  const given = new Map<string, unknown>(Object.entries(args ?? {}));
  const key = [...KEY_ARGUMENTS.map((name) => given.get(name)), ...given.values()].find(
    (value) => typeof value === "string",
  );
  return oneLine(`${tool} ${key ?? ""}`);
}

interface EndedCall {
  tool: string;
  args: unknown;
  content: { type: string; text?: string }[];
  isError: boolean;
}

/** A file in a worktree goes by its counterpart in the checkout, so that two agents' changes to it can be compared. */
export async function fileChangedBy(
  { tool, args, isError }: EndedCall,
  { cwd, worktree }: MountSpec,
): Promise<string | undefined> {
  const path = field(args, "path");
  if (!FILE_WRITERS.includes(tool) || isError || typeof path !== "string") return undefined;
  const own = worktree?.cwd ?? cwd;
  // An extension's own `write` may have taken a path that Pi's cannot.
  const file = await fileMeant(tool, path, own).catch(() => undefined);
  if (file === undefined) return path;
  return isInside(realPath(worktree?.root ?? cwd), file) ? join(cwd, relative(realPath(own), file)) : file;
}

export function toolUse({ tool, args, content, isError }: EndedCall, file: string | undefined): ToolUse {
  const command = field(args, "command");
  return {
    digest: digestOf([tool, args, textOf(content)]),
    label: toolActivity(tool, args),
    file,
    command: SHELLS.includes(tool) && typeof command === "string" ? oneLine(command) : undefined,
    isError,
  };
}
