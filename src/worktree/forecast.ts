/** What a report says of a branch that holds work. */
import { messageOf, quote } from "../tree/errors.ts";
import type { Sibling } from "../tree/worktree-port.ts";
import { type Context, gitIn, refOf } from "./context.ts";
import { named } from "./paths.ts";
import { tryLanding, tryMerge, type Work } from "./work.ts";

export const inFiles = (conflicts: string[]): string => (conflicts.length > 0 ? ` in ${named(conflicts)}` : "");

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
