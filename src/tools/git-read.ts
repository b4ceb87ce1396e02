/** `git_read`, for a child whose role lists it. */
import { type ToolDefinition, truncateHead } from "@earendil-works/pi-coding-agent";
import { type TArray, type TOptional, type TString, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { messageOf, quote, SubagentError } from "../tree/errors.ts";
import { GIT_READ } from "../tree/role.ts";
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
  const { read } = await import("../worktree/reading.ts");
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
