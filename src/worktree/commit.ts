/** The commits that we make. They run no hooks, and are not signed. */
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { ifMissing } from "../shared/fs.ts";
import { inert, oneLine } from "../shared/text.ts";
import type { Summary } from "../tree/worktree-port.ts";
import type { Context } from "./context.ts";
import { GitFailure } from "./git.ts";

const NO_IDENTITY = ["-c", "user.name=pi-subagent-tree", "-c", "user.email=subagent@localhost"];
export const BASE_SUBJECTS = { working: "Uncommitted work in the checkout", setUp: "What worktree_setup changed" };
const MAX_SUBJECT = 72;
const MAX_BODY = 4_000;

/** Options that give Git an author, if the user has none. */
export function identityOptions({ git, checkout }: Context): Promise<string[]> {
  return git.run(checkout.root, ["var", "GIT_COMMITTER_IDENT"]).then(
    () => [],
    (error: unknown) => (error instanceof GitFailure ? NO_IDENTITY : Promise.reject(error)),
  );
}

/** The subject is the task's first sentence, and the body is the report. */
export function commitMessage({ agent, task, report, isUnfinished }: Summary): string {
  const [sentence = ""] = oneLine(task.replace(/^[#*\s]+/, "")).split(/(?<=\S{3}[.!?]) (?=\p{Lu})/u);
  const subject = oneLine(sentence.replace(/[.:*]+$/, ""), MAX_SUBJECT) || `Work of ${oneLine(agent, 60)}`;
  const body = inert(report.slice(0, MAX_BODY)).toWellFormed().trim() + (report.length > MAX_BODY ? "…" : "");
  const parts = [subject, isUnfinished ? "The task was not finished." : "", body, `Subagent: ${oneLine(agent)}`];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

export async function commitTree(context: Context, tree: string, parents: string[], message: string): Promise<string> {
  const args = [
    ...(await identityOptions(context)),
    "commit-tree",
    tree,
    ...parents.flatMap((parent) => ["-p", parent]),
  ];
  return context.git.run(context.checkout.root, args, { input: message });
}

/**
 * Commits all that Git does not ignore in a checkout, on top of `head`, without touching its index or any branch.
 * `without` is left as `head` has it. Resolves to `head` if nothing differs.
 */
export async function snapshot(
  context: Context,
  root: string,
  head: string,
  message: string,
  without: string[] = [],
): Promise<string> {
  const { git, state } = context;
  const index = join(state.folder, `${randomUUID()}.index`);
  const env = { GIT_INDEX_FILE: index };
  try {
    // A copy of the real index spares Git from reading every file. Its time tells Git which entries to doubt.
    const real = await git.run(root, ["rev-parse", "--path-format=absolute", "--git-path", "index"]);
    await fs.promises.mkdir(state.folder, { recursive: true, mode: 0o700 });
    await fs.promises.cp(real, index, { preserveTimestamps: true }).catch(ifMissing);
    await git.run(root, ["add", "--all", "--sparse"], { env });
    const reset = ["--literal-pathspecs", "reset", "--quiet", head, "--pathspec-from-file=-", "--pathspec-file-nul"];
    if (without.length > 0) await git.run(root, reset, { env, input: without.join("\0") });
    const tree = await git.run(root, ["write-tree"], { env });
    if (tree === (await git.run(root, ["rev-parse", `${head}^{tree}`]))) return head;
    return await commitTree(context, tree, [head], message);
  } finally {
    await fs.promises.rm(index, { force: true });
  }
}
