/** What a child's tool calls show of its work. */

import { join, relative } from "node:path";
import { digestOf } from "../shared/digest.ts";
import { isInside } from "../shared/fs.ts";
import { field, oneLine, textOf } from "../shared/text.ts";
import { FILE_WRITERS, SHELLS } from "../tree/role.ts";
import type { MountSpec } from "../tree/session-port.ts";
import type { ToolUse } from "../tree/types.ts";
import { fileMeant, realPath } from "./file-meant.ts";

const KEY_ARGUMENTS = ["command", "pattern", "path", "name", "query", "url"];

/** A tool with its key argument, such as `bash npm test`. */
export function toolActivity(tool: string, args: unknown): string {
  const given = new Map<string, unknown>(Object.entries(args ?? {}));
  const key = [...KEY_ARGUMENTS.map((name) => given.get(name)), ...given.values()].find(
    (value) => typeof value === "string",
  );
  return oneLine(`${tool} ${key ?? ""}`);
}

interface Ended {
  tool: string;
  args: unknown;
  content: { type: string; text?: string }[];
  isError: boolean;
}

/** A file in a worktree goes by its counterpart in the checkout, so that two agents' changes to it can be compared. */
export async function fileChangedBy(
  { tool, args, isError }: Ended,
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

export function toolUse({ tool, args, content, isError }: Ended, file: string | undefined): ToolUse {
  const command = field(args, "command");
  return {
    digest: digestOf([tool, args, textOf(content)]),
    label: toolActivity(tool, args),
    file,
    command: SHELLS.includes(tool) && typeof command === "string" ? oneLine(command) : undefined,
    isError,
  };
}
