/** The user's `git`, run without a shell. It never prompts, and never outlasts its time limit or a stop. */
import { type ChildProcess, spawn } from "node:child_process";
import { devNull } from "node:os";
import { messageOf, SubagentError } from "../model/errors.ts";
import { withoutGitRedirects } from "../process/environment.ts";
import { killGroups } from "../process/processes.ts";
import { firstOf } from "../shared/figures.ts";
import { hasCode } from "../shared/fs.ts";
import { oneLine } from "../shared/text.ts";

const SETTINGS = [
  // Each of these could hang or fail, with nobody there to see it or type a passphrase.
  `core.hooksPath=${devNull}`,
  "commit.gpgSign=false",
  "core.fsmonitor=false",
  "gc.auto=0",
  "maintenance.auto=false",
  // A worktree's submodules are empty, so a command that enters them fails.
  "submodule.recurse=false",
  // A worktree's reflog is how we find the commits that an agent left behind.
  "core.logAllRefUpdates=true",
  "core.ignoreStat=false",
  "core.quotePath=false",
  "color.ui=never",
  "log.showSignature=false",
  // Without it Git for Windows stops at 260 characters, and a worktree lies deeper than most checkouts.
  "core.longpaths=true",
];

const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GIT_EDITOR: "true",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  // GnuPG's agent would draw its prompt over Pi's screen.
  GPG_TTY: undefined,
};

/** How long Git gets to remove its lock files, once it is told to end. */
const EXIT_MS = 500;
const MAX_BYTES = 2 ** 28;
const FULL_ID = /^[0-9a-f]{40,64}(\^\{\w+\})?$/;

export interface GitLimits {
  signal: AbortSignal;
  /** For each command. */
  timeoutMs: number;
  /** Where `timeoutMs` comes from, if not from `worktree_timeout_ms`. */
  timeoutKey?: string;
  /** How long each command may still take once the signal is aborted. */
  graceMs?: number;
}

interface Options {
  input?: string;
  /** A variable that is undefined is unset. */
  env?: Record<string, string | undefined>;
  /** For a command that must not be cut short once it has begun. Only the time limit ends it. */
  outlastsStop?: boolean;
  /** Output past this is dropped. */
  maxBytes?: number;
}

/** Git ran to its end, and did not succeed. */
export class GitFailure extends Error {
  readonly status: number | null;
  readonly output: string;
  /** All that it wrote to standard error. The message is the first paragraph. */
  readonly said: string;

  constructor(said: string, status: number | null, output: string) {
    super(said.trim().split("\n\n")[0]?.replace(/\.$/, "") || `git ended with status ${status}`);
    this.said = said;
    this.status = status;
    this.output = output;
  }
}

/** For `.catch`: status 1 is how Git says no, or that it found nothing. */
export function ifNone(error: unknown): undefined {
  if (!(error instanceof GitFailure) || error.status !== 1) throw error;
  return undefined;
}

/** For `.catch`: Git's own failure is an answer, but a stop or a time limit is not. */
export function ifFailed(error: unknown): undefined {
  if (!(error instanceof GitFailure)) throw error;
  return undefined;
}

function end({ pid, exitCode }: ChildProcess, exited: Promise<unknown>): Promise<void> {
  if (pid === undefined) return Promise.resolve();
  const kill = (): void => killGroups([pid]);
  if (process.platform === "win32" || exitCode !== null) kill();
  else process.kill(-pid, "SIGTERM");
  const timer = setTimeout(kill, EXIT_MS);
  // A filter that Git started may ignore the first signal.
  return exited.then(kill).finally(() => clearTimeout(timer));
}

export class Git {
  readonly #limits: GitLimits;
  readonly #settings: string[];
  /** Why commands had to be ended. One may be a filter's fault; after two, the rest would hang as well. */
  readonly #hangs: Error[] = [];
  readonly #answers = new Map<string, Promise<string>>();

  constructor(limits: GitLimits, settings: string[] = [], usual = SETTINGS) {
    this.#limits = limits;
    this.#settings = [...usual, ...settings];
  }

  /** With the user's own hooks and signing. A stop ends it at once, since it has nothing to save. */
  asUser(settings: string[] = []): Git {
    return new Git({ ...this.#limits, graceMs: 0 }, settings, []);
  }

  /** Resolves to the output without its last newline. Rejects with Git's own message. */
  async run(
    cwd: string,
    args: string[],
    { input, env, outlastsStop, maxBytes = MAX_BYTES }: Options = {},
  ): Promise<string> {
    const { signal, timeoutMs, timeoutKey = "worktree_timeout_ms", graceMs = 0 } = this.#limits;
    if (this.#hangs.length > 1) throw this.#hangs[0];
    if (graceMs === 0 || outlastsStop) signal.throwIfAborted();
    const settings = this.#settings.flatMap((setting) => ["-c", setting]);
    // In a session of its own it has no terminal to prompt on, and can be ended with all that it started.
    const child = spawn("git", ["-C", cwd, "--no-optional-locks", ...settings, ...args], {
      env: { ...withoutGitRedirects(process.env), ...NO_PROMPTS, ...env },
      detached: process.platform !== "win32",
      windowsHide: true,
    });
    const { promise, resolve, reject } = Promise.withResolvers<number | null>();
    const exited = new Promise((done) => child.once("exit", done));
    let cause: Error | undefined;
    const giveUp = async (why: string): Promise<void> => {
      cause ??= new Error(`git ${args.find((arg) => /^[a-z][a-z-]*$/.test(arg))} ${why}`);
      this.#hangs.push(cause);
      await end(child, exited);
      throw cause;
    };
    const giveUpIn = (ms: number, why: string): NodeJS.Timeout => setTimeout(() => giveUp(why).catch(reject), ms);
    const timers = [giveUpIn(timeoutMs, `took over ${timeoutMs} ms (${timeoutKey})`)];
    const onStop = (): void => void (outlastsStop || timers.push(giveUpIn(graceMs, "was stopped")));
    if (signal.aborted) onStop();
    signal.addEventListener("abort", onStop);
    child.on("close", (status) => cause ?? resolve(status));
    child.on("error", (error) =>
      reject(hasCode(error, "ENOENT") ? new Error("git is not installed, or not on the PATH") : error),
    );
    const [stdout, stderr] = [collect(child.stdout, maxBytes), collect(child.stderr, 2 ** 22)];
    child.stdin.on("error", () => undefined).end(input);

    const status = await promise.finally(() => {
      signal.removeEventListener("abort", onStop);
      for (const timer of timers) clearTimeout(timer);
    });
    const output = stdout().replace(/\n$/, "");
    if (status === 0) return output;
    throw new GitFailure(stderr(), status, output);
  }

  /** For a command that ends each item with NUL. */
  async list(cwd: string, args: string[], options?: Options): Promise<string[]> {
    return (await this.run(cwd, args, options)).split("\0").filter(Boolean);
  }

  async lines(cwd: string, args: string[], options?: Options): Promise<string[]> {
    return (await this.run(cwd, args, options)).split("\n").filter(Boolean);
  }

  /** For a command that only reads these revisions. What it says of full ids cannot change, so it runs once for those. */
  about(cwd: string, command: string[], revisions: string[]): Promise<string> {
    const args = [...command, ...revisions];
    if (!revisions.every((revision) => FULL_ID.test(revision))) return this.run(cwd, args);
    const key = [cwd, ...args].join("\0");
    const answer = this.#answers.get(key) ?? this.run(cwd, args);
    this.#answers.set(key, answer);
    answer.catch(ifNone).catch(() => this.#answers.delete(key));
    return answer;
  }

  /** For a command that answers by its exit status. Any other failure rejects, so that it is never taken for a no. */
  async says(cwd: string, args: string[]): Promise<boolean> {
    return (await this.run(cwd, args).catch(ifNone)) !== undefined;
  }

  /** Undefined if the name stands for no commit. */
  commitOf(cwd: string, name: string): Promise<string | undefined> {
    return this.about(cwd, ["rev-parse", "--quiet", "--verify"], [`${name}^{commit}`]).catch(ifNone);
  }

  /** The files of the commit that is checked out. */
  tracked(cwd: string): Promise<string[]> {
    return this.list(cwd, ["ls-tree", "-r", "-z", "--name-only", "HEAD"]);
  }

  /** The files that differ between two trees, or that one commit changes. */
  differing(cwd: string, ...trees: string[]): Promise<string[]> {
    return this.list(cwd, ["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", ...trees]);
  }

  /** Undefined if the two have no common history. */
  mergeBase(cwd: string, one: string, other: string): Promise<string | undefined> {
    return this.about(cwd, ["merge-base"], [one, other]).catch(ifNone);
  }

  async isAncestor(cwd: string, commit: string, of: string): Promise<boolean> {
    return (await this.about(cwd, ["merge-base", "--is-ancestor"], [commit, of]).catch(ifNone)) !== undefined;
  }
}

function collect(stream: NodeJS.ReadableStream, maxBytes: number): () => string {
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on("data", (chunk: Buffer) => {
    if (size < maxBytes) chunks.push(chunk);
    size += chunk.length;
  });
  return () => Buffer.concat(chunks).toString();
}

// The checkout that a branch is cut from and merged into: the user's, or the worktree of the agent's parent.

/** The first with `merge-tree --write-tree`. Every other option that we use is older. */
const OLDEST = { major: 2, minor: 38 };

export interface Checkout {
  root: string;
  /** The path of the directory that was asked about, below the root. */
  prefix: string;
  /** The Git directory that all worktrees of the repository share. */
  repository: string;
}

export interface Head {
  commit: string;
  /** Absent if it is detached. */
  branch?: string;
}

/** A Git whose version cannot be read is left to fail in its own words. */
export async function refuseOldGit(git: Git, cwd: string): Promise<void> {
  const [found, major, minor] = /(\d+)\.(\d+)[.\d]*/.exec(await git.run(cwd, ["version"]).catch(() => "")) ?? [];
  if (!found || (Number(major) - OLDEST.major || Number(minor) - OLDEST.minor) >= 0) return;
  const cause = `A worktree needs Git ${OLDEST.major}.${OLDEST.minor} or newer, and this is Git ${found}.`;
  throw new SubagentError(
    "SUBAGENT_START_FAILED",
    `${cause} Ask the user to update Git, or delegate without worktree isolation.`,
  );
}

export async function inspect(git: Git, directory: string): Promise<Checkout> {
  const args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix"];
  const [root = "", repository = "", prefix = ""] = await git.lines(directory, args).catch((error: unknown) => {
    if (!(error instanceof GitFailure)) throw error;
    throw new Error(`${directory} is not in a Git repository (${messageOf(error)})`);
  });
  return { root, repository, prefix };
}

/** Empty on a detached HEAD. */
export function currentBranch(git: Git, root: string): Promise<string> {
  return git.run(root, ["branch", "--show-current"]);
}

export async function headOf(git: Git, root: string): Promise<Head> {
  const [commit, branch] = await Promise.all([git.commitOf(root, "HEAD"), currentBranch(git, root)]);
  if (!commit) throw new Error(`${root} has no commit yet`);
  return { commit, branch: branch || undefined };
}

/** Newer Git runs the hooks in its configuration whatever `core.hooksPath` says. Each must be switched off by name. */
export async function hooksOff(git: Git, directory: string): Promise<string[]> {
  const args = ["config", "--null", "--name-only", "--get-regexp", "^hook\\..*\\.command$"];
  const keys = await git.list(directory, args).catch(ifNone);
  return (keys ?? []).map((key) => key.replace(/command$/, "enabled=false"));
}

// Lists of paths as Git gives them: relative to a checkout's root, with `/` between their parts.

const MAX_NAMED = 10;

export const withoutSlash = (path: string): string => path.replace(/\/$/, "");

/** The folders that a path lies in. */
function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Drops those that lie inside another. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths.map(withoutSlash));
  return [...all].filter((path) => !foldersOf(path).some((folder) => all.has(folder)));
}

/** Returns a test of whether a path is one of these, lies inside one, or holds one. */
export function overlapping(paths: string[]): (path: string) => boolean {
  // These may be all the files of a repository, so each folder is split up only once.
  const parents = new Set(paths.map((path) => path.slice(0, path.lastIndexOf("/") + 1)));
  const [all, folders] = [new Set(paths), new Set([...parents].flatMap(foldersOf))];
  return (path) => all.has(path) || folders.has(path) || foldersOf(path).some((folder) => all.has(folder));
}

/** For a sentence. */
export function pathList(paths: string[]): string {
  return firstOf([...new Set(paths)], MAX_NAMED, oneLine);
}
