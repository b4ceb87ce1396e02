/** Keeps a child in a worktree from reaching the user's checkout by mistake. No sandbox: a shell can go anywhere. */
import fs from "node:fs";
import { delimiter, join, relative } from "node:path";
import { createEditTool, createWriteTool, type ExtensionAPI, getAgentDir } from "@earendil-works/pi-coding-agent";
import { Git } from "../git/git.ts";
import { noteStash } from "../git/rescue.ts";
import { messageOf } from "../model/errors.ts";
import { FILE_WRITERS, SHELLS } from "../pi-compat/rules.ts";
import { environmentChanges, realPath } from "../process/environment.ts";
import { isInside } from "../shared/fs.ts";
import { field } from "../shared/json.ts";
import { shellWord } from "../shared/text.ts";
import type { WorktreePaths } from "../tree/git-port.ts";

const STASH_MS = 5_000;

function whyNotThere({ root, checkouts }: WorktreePaths, file: string): string | undefined {
  // A worktree can lie inside a checkout, so the innermost counts.
  const checkout = [root, ...checkouts.toReversed()]
    .map((folder) => realPath(folder))
    .find((folder) => isInside(folder, file));
  if (checkout === undefined || checkout === realPath(root)) return undefined;
  const own = join(root, relative(checkout, file));
  const remedy = realPath(own) === file ? "Replace the link in your worktree with a copy." : `Use ${own} instead.`;
  return `${file} is in a checkout that is not yours. ${remedy}`;
}

async function whyRefused(place: WorktreePaths, tool: string, typed: string): Promise<string | undefined> {
  // An extension may have replaced the tool with one that drops a leading @, as Pi's did before 1.11.
  const spellings = new Set([typed, typed.replace(/^@/, "")]);
  try {
    const files = await Promise.all([...spellings].map((path) => fileMeant(tool, path, place.cwd)));
    return files.map((file) => whyNotThere(place, file)).find(Boolean);
  } catch (error) {
    return `It is not clear which file that is (${messageOf(error)}). Use a plain path in ${place.root}.`;
  }
}

/** The statements that go before a shell command. Empty if it can have the environment that Pi gives it. */
function settingEnvironment(place: WorktreePaths, shell: string): string {
  const statements = Object.entries(environmentChanges(place)).map(([name, changed]) => {
    // Pi adds its own folder to the PATH, for the tools that it has downloaded.
    const value = name === "PATH" ? `${join(getAgentDir(), "bin")}${delimiter}${changed}` : changed;
    if (shell !== "bash")
      return `$env:${name}=${value === undefined ? "$null" : `'${value.replace(/['‘-‛]/g, "$&$&")}'`}; `;
    if (value === undefined) return `unset ${name}; `;
    const isWindowsList = name === "PATH" && process.platform === "win32";
    return `export ${name}=${isWindowsList ? `"$(cygpath -p ${shellWord(value)})"` : shellWord(value)}; `;
  });
  return statements.join("");
}

export function guardWorktree(pi: ExtensionAPI, place: WorktreePaths): void {
  const asWritten = new WeakMap<object, string>();
  // Later handlers, and so the evidence, see the command as the model wrote it.
  pi.on(
    "tool_result",
    ({ input }) => void (asWritten.has(input) && Object.assign(input, { command: asWritten.get(input) })),
  );
  pi.on("tool_call", async ({ toolName, input }, { signal }) => {
    const [path, command] = [field(input, "path"), field(input, "command")];
    const reason =
      FILE_WRITERS.includes(toolName) && typeof path === "string" && (await whyRefused(place, toolName, path));
    if (reason) return { block: true, reason };
    if (!SHELLS.includes(toolName) || typeof command !== "string") return undefined;
    asWritten.set(input, command);
    Object.assign(input, { command: `${settingEnvironment(place, toolName)}${command}` });
    // The user may have stashed something since the task began.
    if (command.includes("stash")) {
      const git = new Git({ signal: signal ?? new AbortController().signal, timeoutMs: STASH_MS });
      await noteStash(git, place.root, place.gitDir).catch(() => undefined);
    }
    return undefined;
  });
}

// Which file a call to `edit` or `write` is about. Pi's reading of a path differs by version and platform, so we run
// its own tool, with file operations that only note the path.

/** Resolves to its real path. Rejects if the path cannot be followed. */
export async function fileMeant(tool: string, path: string, cwd: string): Promise<string> {
  let meant: string | undefined;
  const note = async (file: string): Promise<never> => {
    meant = file;
    throw new Error("Only the path was wanted.");
  };
  const nothing = async (): Promise<void> => {};
  // `edit` tries several spellings for one that exists. If none does, the first is the one that was meant.
  const access = async (file: string): Promise<void> => {
    meant ??= file;
    await fs.promises.lstat(file);
  };
  const run =
    tool === "edit"
      ? createEditTool(cwd, { operations: { access, readFile: note, writeFile: nothing } }).execute("", {
          path,
          edits: [{ oldText: "a", newText: "b" }],
        })
      : createWriteTool(cwd, { operations: { mkdir: nothing, writeFile: note } }).execute("", { path, content: "" });
  const error: unknown = await run.catch((cause: unknown) => cause);
  if (meant === undefined) throw error;
  return realPath(meant);
}
