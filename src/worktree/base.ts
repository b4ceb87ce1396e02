/** A rebase replays our base along with the agent's commits. The copy is no more the agent's work than the original. */
import { BASE_SUBJECTS } from "./commit.ts";
import type { Context } from "./context.ts";
import { workOf } from "./work.ts";

/** Takes for the base the branch's first commits, as far as they are ours and bring only what the old base had. */
export async function followBase(context: Context): Promise<void> {
  const { git, checkout, state } = context;
  const { cutFrom, hasBase } = state.facts;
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
  if (base) await state.update({ cutFrom: base });
}
