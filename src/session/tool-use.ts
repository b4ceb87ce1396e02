/** What a child's tool calls show of its work. */

import { homedir } from "node:os";
import { join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expandHome } from "../delegation/files.ts";
import { digestOf } from "../shared/digest.ts";
import { isInside } from "../shared/fs.ts";
import { field, oneLine, textOf } from "../shared/text.ts";
import { FILE_WRITERS, SHELLS } from "../tree/role.ts";
import type { MountSpec } from "../tree/session-port.ts";
import type { ToolUse } from "../tree/types.ts";

const KEY_ARGUMENTS = ["command", "pattern", "path", "name", "query", "url"];

/** A tool with its key argument, such as `bash npm test`. */
export function toolActivity(tool: string, args: unknown): string {
  const given = new Map<string, unknown>(Object.entries(args ?? {}));
  const key = [...KEY_ARGUMENTS.map((name) => given.get(name)), ...given.values()].find(
    (value) => typeof value === "string",
  );
  return oneLine(`${tool} ${key ?? ""}`);
}

/** Reads a path as Pi's file tools do. */
export function pathMeant(typed: string, cwd: string): string {
  const path = typed.replace(/^@/, "").replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " ");
  return resolve(cwd, path.startsWith("file://") ? fileURLToPath(path) : expandHome(path, homedir()));
}

/** A file in a worktree goes by its counterpart in the checkout, so that two agents' changes to it can be compared. */
function fileAt(typed: string, { cwd, worktree }: Pick<MountSpec, "cwd" | "worktree">): string {
  const path = pathMeant(typed, worktree?.cwd ?? cwd);
  return worktree && isInside(worktree.root, path) ? join(cwd, relative(worktree.cwd, path)) : path;
}

interface Ended {
  tool: string;
  args: unknown;
  content: { type: string; text?: string }[];
  isError: boolean;
}

export function toolUse({ tool, args, content, isError }: Ended, spec: Pick<MountSpec, "cwd" | "worktree">): ToolUse {
  const [path, command] = [field(args, "path"), field(args, "command")];
  return {
    digest: digestOf([tool, args, textOf(content)]),
    label: toolActivity(tool, args),
    file: FILE_WRITERS.includes(tool) && !isError && typeof path === "string" ? fileAt(path, spec) : undefined,
    command: SHELLS.includes(tool) && typeof command === "string" ? oneLine(command) : undefined,
    isError,
  };
}
