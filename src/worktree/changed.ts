/** Which files one task changed, whatever tool it used. */
import type { Context } from "./context.ts";
import { tryMerge, workOf } from "./work.ts";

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
