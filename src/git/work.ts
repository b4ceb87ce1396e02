/** What an agent's branch holds, as seen from a checkout. Nothing here changes a branch or a file. */

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { messageOf, quote } from "../model/errors.ts";
import { ifMissing } from "../shared/fs.ts";
import { inert, oneLine } from "../shared/text.ts";
import type { Sibling, Summary } from "../tree/git-port.ts";
import { type Context, gitIn, refOf } from "./branch.ts";
import { GitFailure, type Head, headOf, ifFailed, ifNone, pathList } from "./git.ts";

export interface Work {
  tip: string;
  head: Head;
  /** The agent's own changes are those after this commit. */
  since: string;
  /** That commit is ours, and must not land. */
  hasBase: boolean;
  /** The branch can go: the agent added nothing, or the checkout's branch has all of it. A detached HEAD is no branch. */
  isHeld: boolean;
}

interface MergeTrial {
  tree: string;
  /** Undefined if the merge is clean. */
  conflicts?: string[];
}

/** Undefined if the branch is gone. `tip` stands in for the branch's. */
export async function workOf(context: Context, tip?: string): Promise<Work | undefined> {
  const { git, checkout, branch, state } = context;
  const { root } = checkout;
  const { commit: cutFrom, former: formerBase, isOurs: hasBase } = state.facts.base ?? {};
  tip ??= await git.commitOf(root, refOf(branch));
  if (!tip) return undefined;
  const head = await headOf(git, root);
  const fork = await git.run(root, ["merge-base", head.commit, tip]).catch(ifNone);
  const isBare = tip === cutFrom || tip === formerBase;
  const isHeld = isBare || (fork === tip && head.branch !== undefined && head.branch !== branch.name);
  // A rebase leaves the base behind, and Git may since have pruned it.
  const start = cutFrom && (await git.commitOf(root, cutFrom)) && (await git.isAncestor(root, cutFrom, tip)) && cutFrom;
  if (start && hasBase && !(await git.isAncestor(root, start, head.commit)))
    return { tip, head, since: start, hasBase: true, isHeld };
  const since = fork === tip && !isHeld ? start : fork;
  return { tip, head, since: since || start || head.commit, hasBase: false, isHeld };
}

/** Merges two commits in Git's object store alone. */
async function tryMerge({ git, checkout }: Context, ours: string, theirs: string): Promise<MergeTrial> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  try {
    const [tree = ""] = await git.list(checkout.root, args);
    return { tree };
  } catch (error) {
    if (!(error instanceof GitFailure) || error.status !== 1 || !error.output) throw error;
    const [tree = "", ...conflicts] = error.output.split("\0").filter(Boolean);
    return { tree, conflicts };
  }
}

/** What merging the agent's own changes into the checkout would give. */
export async function tryLanding(context: Context, { tip, head, since, hasBase }: Work): Promise<MergeTrial> {
  // With the base as a second parent, Git takes what is in the base as merged already, and leaves it out.
  const ours = hasBase
    ? await commitTree(context, `${head.commit}^{tree}`, [head.commit, since], "Trial")
    : head.commit;
  return tryMerge(context, ours, tip);
}

/** Also true if merging would change nothing, as after a squash or a cherry-pick. */
export async function isMerged(context: Context, work: Work): Promise<boolean> {
  const { git, checkout, branch } = context;
  if (work.isHeld) return true;
  if (!work.head.branch || work.head.branch === branch.name) return false;
  const trial = await tryLanding(context, work).catch(ifFailed);
  if (!trial || trial.conflicts) return false;
  return trial.tree === (await git.run(checkout.root, ["rev-parse", `${work.head.commit}^{tree}`]));
}

/** Git refuses if it is checked out anywhere. */
export async function deleteBranch({ git, checkout, branch, inTurn }: Context): Promise<void> {
  await inTurn(() => git.run(checkout.root, ["branch", "--delete", "--force", branch.name]));
}

// The commits that we make. They run no hooks, and are not signed.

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

// A rebase replays our base along with the agent's commits. The copy is no more the agent's work than the original.

/** Takes for the base the branch's first commits, as far as they are ours and bring only what the old base had. */
export async function followBase(context: Context): Promise<void> {
  const { git, checkout, state } = context;
  const { commit: cutFrom, isOurs: hasBase, former } = state.facts.base ?? {};
  const work = cutFrom && hasBase ? await workOf(context) : undefined;
  if (!cutFrom || !work || work.hasBase || !(await git.commitOf(checkout.root, cutFrom))) return;
  const log = ["log", "--reverse", "--first-parent", "--format=%H %s", `${work.head.commit}..${work.tip}`, "--"];
  let base: string | undefined;
  for (const line of await git.lines(checkout.root, log)) {
    const [commit = ""] = line.split(" ");
    if (!Object.values(BASE_SUBJECTS).some((subject) => line === `${commit} ${subject}`)) break;
    const differing = new Set(await git.differing(checkout.root, cutFrom, commit));
    if ((await git.differing(checkout.root, commit)).some((path) => differing.has(path))) break;
    base = commit;
  }
  if (base) await state.update({ base: { commit: base, isOurs: true, former } });
}

// Which files one task changed, whatever tool it used.

/** `began` is the branch's tip when the task began. The paths are Git's. */
export async function changedFiles(context: Context, began: string): Promise<string[]> {
  const { git, checkout } = context;
  const work = await workOf(context);
  if (!work || work.tip === began) return [];
  const upstream = work.hasBase ? await git.run(checkout.root, ["merge-base", work.head.commit, work.tip]) : work.since;
  // What the branch would hold if the task had only merged, or rebased onto, the checkout's newer commits.
  const { tree } = await tryMerge(context, began, upstream);
  return git.differing(checkout.root, tree, work.tip);
}

// What a report says of a branch that holds work.

export const inFiles = (conflicts: string[]): string => (conflicts.length > 0 ? ` in ${pathList(conflicts)}` : "");

export function statOf({ git, checkout }: Context, { since, tip }: Work): Promise<string> {
  return git.run(checkout.root, ["diff", "--no-ext-diff", "--stat=100,60,20", since, tip, "--"]);
}

async function withSiblings(context: Context, { tip }: Work, siblings: Sibling[]): Promise<string[]> {
  if (siblings.length === 0) return [];
  const args = [
    "for-each-ref",
    "--no-merged=HEAD",
    "--format=%(refname)",
    ...siblings.map(({ branch }) => refOf(branch)),
  ];
  const unmerged = await context.git.lines(context.checkout.root, args);
  const sentences: string[] = [];
  for (const { name, branch } of siblings.filter(({ branch }) => unmerged.includes(refOf(branch)))) {
    // It may have been merged and deleted this instant.
    const { conflicts } = (await tryMerge(context, refOf(branch), tip).catch(() => undefined)) ?? {};
    if (conflicts) sentences.push(`It conflicts with the branch of ${quote(name)}${inFiles(conflicts)}.`);
  }
  return sentences;
}

/** Never rejects. */
export async function forecast(context: Context, work: Work, siblings: Sibling[]): Promise<string> {
  const into = work.head.branch ?? "the checkout's detached HEAD";
  try {
    const { conflicts } = await tryLanding(context, work);
    const own = conflicts ? `It conflicts with ${into}${inFiles(conflicts)}.` : `It merges cleanly into ${into}.`;
    return [own, ...(await withSiblings(context, work, siblings))].join(" ");
  } catch (error) {
    return `Whether it merges into ${into} is not known: ${messageOf(error)}.`;
  }
}

export async function workNotes(context: Context, work: Work, siblings: Sibling[]): Promise<string[]> {
  const { branch, checkout } = context;
  const command = work.hasBase ? `cherry-pick ${work.since.slice(0, 12)}..${branch.name}` : `merge ${branch.name}`;
  return [
    `Its work is on the branch ${branch.name}, and is not merged:\n${await statOf(context, work).catch(messageOf)}`,
    await forecast(context, work, siblings),
    `To merge it: ${gitIn(checkout.root)} ${command}`,
  ];
}
