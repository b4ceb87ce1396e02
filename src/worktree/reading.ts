/** Git commands that only read, with every way closed by which a repository's settings could write or run a program. */
import { Git, ifNone } from "./git.ts";

export interface Reading {
  command: "diff" | "log" | "show" | "blame" | "status";
  revisions?: string[];
  paths?: string[];
  staged?: boolean;
  stat?: boolean;
  search?: string;
}

const TIMEOUT_MS = 60_000;
const MAX_BYTES = 2 ** 25;
const MAX_COMMITS = 500;

const SETTINGS = [
  // A format can ask for a signature's state, which runs gpg.
  "format.pretty=medium",
  // Otherwise a diff rewrites the index, even with --no-optional-locks.
  "diff.autoRefreshIndex=false",
];

/** A partial clone would fetch what it lacks, through a program that its settings name. */
const ENV = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", EMPTY: "" };

/** To look into a submodule, Git runs itself there, under that repository's settings. */
const NO_SUBMODULES = "--ignore-submodules=dirty";
const PLAIN_DIFF = ["--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", NO_SUBMODULES];

function optionsOf({ command, staged, stat, search }: Reading): string[] {
  const diff = [...PLAIN_DIFF, ...(stat ? ["--stat=200"] : []), ...(search ? [`-S${search}`] : [])];
  return {
    diff: [...diff, ...(staged ? ["--staged"] : [])],
    log: [...diff, `--max-count=${MAX_COMMITS}`, "--date=short", "--format=%h %ad %an: %s"],
    show: diff,
    blame: ["--no-textconv", "--date=short"],
    status: ["--short", "--branch", NO_SUBMODULES],
  }[command];
}

/** Git has no switch for filters, so each is emptied by name. Unlike `-c`, this option takes a name with `=` in it. */
async function withoutFilters(git: Git, cwd: string): Promise<string[]> {
  const keys = await git.list(cwd, ["config", "--null", "--name-only", "--get-regexp", "^filter\\."]).catch(ifNone);
  if (keys?.some((key) => key.includes("\uFFFD"))) throw new Error("a filter's name is not UTF-8");
  return (keys ?? []).map((key) => `--config-env=${key}=EMPTY`);
}

/** No revision may begin with a dash. */
export async function read(cwd: string, reading: Reading, signal: AbortSignal): Promise<string> {
  const { command, revisions = [], paths = [] } = reading;
  const git = new Git({ signal, timeoutMs: TIMEOUT_MS, timeoutKey: "the limit of git_read" }, SETTINGS);
  const args = [command, ...optionsOf(reading), ...revisions, "--", ...paths];
  const output = await git.run(cwd, [...(await withoutFilters(git, cwd)), ...args], { env: ENV, maxBytes: MAX_BYTES });
  return Buffer.byteLength(output) < MAX_BYTES - 1 ? output : `${output}\n[Cut at 32 MB. Narrow it with paths.]`;
}
