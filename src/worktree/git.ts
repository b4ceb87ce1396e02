/** The user's `git`, run without a shell. */
import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { promisify } from "node:util";
import { field } from "../shared/text.ts";
import { messageOf } from "../tree/errors.ts";

/**
 * Hooks and commit signing are switched off: either could hang or fail, with nobody there to see it or type a
 * passphrase.
 */
const UNATTENDED = [`core.hooksPath=${devNull}`, "commit.gpgSign=false"];
const PLAIN = ["core.ignoreStat=false", "core.quotePath=false", "color.ui=never"];

/** Pi inherits these when it is started from a Git hook, and they would point every command at the user's checkout. */
const REDIRECTS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

/** Resolves to the output without its last newline. Rejects with Git's own message. */
export async function git(cwd: string, ...args: string[]): Promise<string> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name)));
  const options = [
    "-C",
    cwd,
    "--no-optional-locks",
    ...[...UNATTENDED, ...PLAIN].flatMap((setting) => ["-c", setting]),
  ];
  try {
    const { stdout } = await promisify(execFile)("git", [...options, ...args], { env, maxBuffer: 2 ** 28 });
    return stdout.replace(/\n$/, "");
  } catch (error) {
    if (field(error, "code") === "ENOENT") throw new Error("git is not installed, or not on the PATH");
    const [said = ""] = String(field(error, "stderr") || messageOf(error)).split("\n\n");
    throw new Error(said.trim().replace(/\.$/, ""));
  }
}

/** For a command that answers by its exit status. */
export function succeeds(command: Promise<unknown>): Promise<boolean> {
  return command.then(
    () => true,
    () => false,
  );
}

export function hasBranch(repository: string, branch: string): Promise<boolean> {
  return succeeds(git(repository, "show-ref", "--verify", `refs/heads/${branch}`));
}

export function isAncestor(repository: string, branch: string, commit: string): Promise<boolean> {
  return succeeds(git(repository, "merge-base", "--is-ancestor", `refs/heads/${branch}`, commit));
}

export async function branchOf(worktree: string): Promise<string> {
  return (await git(worktree, "branch", "--show-current")) || "a detached HEAD";
}
