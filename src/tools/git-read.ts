/** `git_read`, for a child whose role lists it. */
import { type ToolDefinition, truncateHead } from "@earendil-works/pi-coding-agent";
import { type Static, type TArray, type TOptional, type TString, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { Git, ifNone } from "../git/git.ts";
import { messageOf, quote, SubagentError } from "../model/errors.ts";
import { GIT_READ } from "../model/role.ts";
import type { ToolResult } from "../tree/session-port.ts";
import { toolDefinition } from "./definition.ts";
import { failure, success } from "./results.ts";

const texts = (description: string): TOptional<TArray<TString>> =>
  Type.Optional(Type.Array(Type.String(), { description }));

const Arguments = Type.Object({
  command: Type.Enum(["diff", "log", "show", "blame", "status"], { type: "string" }),
  revisions: texts('As for Git, such as "main...HEAD" or "HEAD~2:src/a.ts"'),
  paths: texts("Only these files or folders. For blame, one file."),
  staged: Type.Optional(Type.Boolean({ description: "For diff: the staged changes" })),
  stat: Type.Optional(Type.Boolean({ description: "List the changed files, without a patch" })),
  search: Type.Optional(Type.String({ description: "Only changes that add or remove this text" })),
  offset: Type.Optional(Type.Integer({ minimum: 0, description: "The line of the output to start at" })),
});

type Reading = Static<typeof Arguments>;

const SPEC = {
  name: GIT_READ,
  description: "Read this Git repository's changes and history. log gives at most 500 commits. It changes nothing.",
  parameters: Arguments,
};

function page(output: string, offset: number): string {
  const lines = output.split("\n");
  if (offset > lines.length) return `The output has only ${lines.length} lines.`;
  const { content, outputLines, truncated } = truncateHead(lines.slice(offset - 1).join("\n"));
  if (!truncated) return content;
  // A line that is too long by itself is passed over.
  const next = offset + Math.max(outputLines, 1);
  return `${content || "[This line is too long to show.]"}\n[${lines.length} lines in all. For more, call with offset: ${next}.]`;
}

async function run(cwd: string, args: unknown, signal: AbortSignal): Promise<ToolResult> {
  Value.Assert(Arguments, args);
  const [revisions, paths] = [args.revisions?.filter(Boolean), args.paths?.filter(Boolean)];
  const option = revisions?.find((revision) => revision.startsWith("-"));
  if (option)
    return failure(new SubagentError("INVALID_ARGUMENT", `Give a revision, not an option: ${quote(option)}.`));
  return read(cwd, { ...args, revisions, paths }, signal).then(
    (output) => success(output ? page(output, args.offset || 1) : "Git printed nothing.", {}),
    (error: unknown) => ({ text: `Git failed: ${messageOf(error)}`, details: { ok: false }, isError: true }),
  );
}

export function gitReadTool(cwd: string): ToolDefinition {
  const tool = toolDefinition(
    SPEC,
    ({ args }, signal) => run(cwd, args, signal),
    () => undefined,
  );
  return { ...tool, annotations: { readOnlyHint: true } };
}

// Runs read-only Git commands, and disables every repository setting that could write or run a program.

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
