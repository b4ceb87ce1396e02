/** Keeps a child in a worktree from reaching the user's checkout by mistake. It is no sandbox: a shell can go anywhere. */
import { join, relative } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { isInside } from "../shared/fs.ts";
import { GIT_REDIRECTS } from "../shared/git-variables.ts";
import { field } from "../shared/text.ts";
import { messageOf } from "../tree/errors.ts";
import { FILE_WRITERS, SHELLS } from "../tree/role.ts";
import type { Place } from "../tree/worktree-port.ts";
import { Git } from "../worktree/git.ts";
import { noteStash } from "../worktree/stash.ts";
import { fileMeant, realPath } from "./file-meant.ts";

const STASH_MS = 5_000;

function whyNotThere({ root, checkouts }: Place, file: string): string | undefined {
  // A worktree can lie inside a checkout, so the innermost counts.
  const checkout = [root, ...checkouts.toReversed()]
    .map((folder) => realPath(folder))
    .find((folder) => isInside(folder, file));
  if (checkout === undefined || checkout === realPath(root)) return undefined;
  const own = join(root, relative(checkout, file));
  const remedy = realPath(own) === file ? "Replace the link in your worktree with a copy." : `Use ${own} instead.`;
  return `${file} is in a checkout that is not yours. ${remedy}`;
}

async function whyRefused(place: Place, tool: string, typed: string): Promise<string | undefined> {
  // An extension may have replaced the tool with one that drops a leading @, as Pi's did before 1.11.
  const spellings = new Set([typed, typed.replace(/^@/, "")]);
  try {
    const files = await Promise.all([...spellings].map((path) => fileMeant(tool, path, place.cwd)));
    return files.map((file) => whyNotThere(place, file)).find(Boolean);
  } catch (error) {
    return `It is not clear which file that is (${messageOf(error)}). Use a plain path in ${place.root}.`;
  }
}

export function guardWorktree(pi: ExtensionAPI, place: Place): void {
  const inherited = GIT_REDIRECTS.filter((name) => name in process.env);
  pi.on("tool_call", async ({ toolName, input }, { signal }) => {
    const [path, command] = [field(input, "path"), field(input, "command")];
    const reason =
      FILE_WRITERS.includes(toolName) && typeof path === "string" && (await whyRefused(place, toolName, path));
    if (reason) return { block: true, reason };
    if (!SHELLS.includes(toolName) || typeof command !== "string") return undefined;
    if (inherited.length > 0) {
      const unset =
        toolName === "bash" ? `unset ${inherited.join(" ")}` : inherited.map((name) => `$env:${name}=$null`).join("; ");
      Object.assign(input, { command: `${unset}; ${command}` });
    }
    // The user may have stashed something since the task began.
    if (command.includes("stash")) {
      const git = new Git({ signal: signal ?? new AbortController().signal, timeoutMs: STASH_MS });
      await noteStash(git, place.root, place.gitDir).catch(() => undefined);
    }
    return undefined;
  });
}
