/** What a merge would bring and what stands in its way, for the report, the diff and the merge alike. */
import { messageOf, quote } from "../model/errors.ts";
import { joined } from "../shared/figures.ts";
import type { Sibling } from "../tree/git-port.ts";
import { type Context, contextOf, refOf } from "./branch.ts";
import { changesBetween, haveSameFiles, restored, SUBJECTS, type Trial, tryApplying } from "./commits.ts";
import { pathList } from "./git.ts";
import { copiesAmong } from "./ignored.ts";
import { isMerged, tryLanding, type Work, workOf } from "./work.ts";

export interface Forecast extends Trial {
  /** The two trees to compare. If the work merges cleanly, their difference is that of the commit that would land. */
  range: [string, string];
  /** The name of the agent whose work must land first. */
  after?: string;
  /** What it is merged into, in words. */
  into: string;
}

export const inFiles = (conflicts: string[]): string => (conflicts.length > 0 ? ` in ${pathList(conflicts)}` : "");

/** The unmerged work that this agent builds on. A base with no branch, such as a reviewer, stands for its own base. */
export async function workBelow(context: Context): Promise<(Work & { name: string; cutAt: number }) | undefined> {
  const { buildsOn } = context.state.facts;
  if (!buildsOn) return undefined;
  const other = await contextOf(context, buildsOn.branch);
  const work = await workOf(other);
  if (!work || (await isMerged(other, work))) return workBelow(other);
  return { ...work, name: buildsOn.name, cutAt: other.state.facts.cutAt ?? 0 };
}

export async function forecastOf(context: Context, whole: Work): Promise<Forecast> {
  const { head, since } = whole;
  // A task's end takes the copies out of the branch, unless its worktree was deleted first.
  const copies = await copiesAmong(context, await changesBetween(context, since, whole.tip));
  const tip = await restored(context, whole.tip, since, copies);
  const work = { ...whole, tip };
  const below = await workBelow(context);
  // The other agent may have landed what this one builds on, and begun something new.
  if (below && below.cutAt === context.state.facts.belowCutAt) {
    const trial = await tryApplying(context, work, below.tip);
    return { ...trial, range: [since, tip], after: below.name, into: `the work of ${quote(below.name)}` };
  }
  const trial = await tryLanding(context, work);
  const lands = !trial.conflicts && !(await haveSameFiles(context, trial.tree, head.commit));
  const into = head.branch ?? "the checkout's detached HEAD";
  return { ...trial, range: lands ? [head.commit, trial.tree] : [since, tip], into };
}

export function forecastText({ conflicts, after, into }: Forecast): string {
  const own = conflicts ? `It conflicts with ${into}${inFiles(conflicts)}.` : `It merges cleanly into ${into}.`;
  return joined([own, after && `It lands after ${quote(after)}.`], " ");
}

export function statOf({ git, checkout }: Context, { range }: Forecast): Promise<string> {
  return git.run(checkout.root, ["diff", "--no-ext-diff", "--find-renames", "--stat=76,50,20", ...range, "--"]);
}

async function withSiblings(context: Context, work: Work, siblings: Sibling[]): Promise<string[]> {
  const { git, checkout, state } = context;
  const others = siblings.filter(({ branch }) => branch.name !== state.facts.buildsOn?.branch.name);
  if (others.length === 0) return [];
  const args = [
    "for-each-ref",
    "--no-merged=HEAD",
    "--format=%(refname)",
    ...others.map(({ branch }) => refOf(branch)),
  ];
  const unmerged = await git.lines(checkout.root, args);
  const changed = await git.differing(checkout.root, work.since, work.tip);
  const sentenceOn = async ({ name, branch }: Sibling): Promise<string[]> => {
    const theirs = {
      since: (await contextOf(context, branch)).state.facts.base?.commit ?? work.since,
      tip: refOf(branch),
    };
    const shared = (await git.differing(checkout.root, theirs.since, theirs.tip)).filter((path) =>
      changed.includes(path),
    );
    const { conflicts = [] } = shared.length > 0 ? await tryApplying(context, theirs, work.tip) : {};
    const files = conflicts.filter((path) => shared.includes(path));
    return files.length > 0 ? [`It conflicts with the branch of ${quote(name)}${inFiles(files)}.`] : [];
  };
  const sentences: string[] = [];
  // Its branch may have been merged and deleted this instant.
  for (const sibling of others.filter(({ branch }) => unmerged.includes(refOf(branch))))
    sentences.push(...(await sentenceOn(sibling).catch(() => [])));
  return sentences;
}

/** What a report says of a branch that holds work. */
export async function workNotes(context: Context, work: Work, siblings: Sibling[]): Promise<string[]> {
  const forecast = await forecastOf(context, work);
  const [stat, others] = await Promise.all([
    statOf(context, forecast),
    withSiblings(context, work, siblings).catch((error: unknown) => [`${messageOf(error)}.`]),
  ]);
  return [
    `Its work is on the branch ${context.branch.name}, and is not merged:\n${stat}`,
    [forecastText(forecast), ...others].join(" "),
  ];
}

/** Names the commits that a task took into its branch and that the checkout lacks, since they will not land with it. */
export async function takenInNotes({ git, checkout }: Context, before: Work, now: Work): Promise<string[]> {
  const range = [now.since, "--not", before.since, before.tip, now.head.commit];
  const lines = await git.lines(checkout.root, ["log", "--no-merges", "--format=%h %s", ...range, "--"]);
  const commits = lines.filter((line) => !Object.values(SUBJECTS).some((subject) => line.endsWith(subject)));
  return commits.length > 0
    ? [`These commits came into its branch from elsewhere, and are not its work: ${pathList(commits)}`]
    : [];
}

/** The files in which the agent's work differs from what it was before a task. The paths are Git's. */
export async function changedFiles(context: Context, before: Work, work: Work): Promise<string[]> {
  const { tree } = await tryApplying(context, before, work.since);
  return context.git.differing(context.checkout.root, tree, work.tip);
}
