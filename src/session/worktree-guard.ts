/** Keeps a child in a worktree from reaching the user's checkout by mistake. It is no sandbox: a shell can go anywhere. */
import fs from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { isInside } from "../shared/fs.ts";
import { GIT_REDIRECTS } from "../shared/git-variables.ts";
import { field } from "../shared/text.ts";
import { FILE_WRITERS, SHELLS } from "../tree/role.ts";
import type { Place } from "../tree/worktree-port.ts";
import { Git } from "../worktree/git.ts";
import { noteStash } from "../worktree/stash.ts";
import { pathMeant } from "./tool-use.ts";

const MAX_LINKS = 40;
const STASH_MS = 5_000;

/** Where a write to this path would land, even if that does not exist yet. */
function landingOf(path: string, links = 0): string {
  if (fs.existsSync(path)) return fs.realpathSync.native(path);
  if (dirname(path) === path) return path;
  const real = join(landingOf(dirname(path), links), basename(path));
  const isLink = links < MAX_LINKS && fs.lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? landingOf(resolve(dirname(real), fs.readlinkSync(real)), links + 1) : real;
}

function whyRefused({ root, cwd, checkouts }: Place, typed: string): string | undefined {
  const path = landingOf(pathMeant(typed, cwd));
  // A worktree can lie inside a checkout, so the innermost counts.
  const [checkout] = [root, ...checkouts.toReversed()]
    .map((folder) => landingOf(folder))
    .filter((folder) => isInside(folder, path));
  if (checkout === undefined || checkout === landingOf(root)) return undefined;
  const own = join(root, relative(checkout, path));
  const remedy = landingOf(own) === path ? "Replace the link in your worktree with a copy." : `Use ${own} instead.`;
  return `${path} is in a checkout that is not yours. ${remedy}`;
}

export function guardWorktree(pi: ExtensionAPI, place: Place): void {
  const inherited = GIT_REDIRECTS.filter((name) => name in process.env);
  pi.on("tool_call", async ({ toolName, input }, { signal }) => {
    const [path, command] = [field(input, "path"), field(input, "command")];
    const reason = FILE_WRITERS.includes(toolName) && typeof path === "string" && whyRefused(place, path);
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
