/** One Execution's use of its agent's worktree. Nothing here forces Git, so nothing that holds work is removed. */
import fs from "node:fs";
import { join } from "node:path";
import { oneLine } from "../tools/text.ts";
import { messageOf, SubagentError } from "../tree/errors.ts";
import type { Leftover, Place, Worktree } from "../tree/ports.ts";
import type { Branch } from "../tree/types.ts";
import { git, succeeds } from "./git.ts";

const NO_IDENTITY = ["-c", "user.name=pi-subagent-tree", "-c", "user.email=subagent@localhost"];
const MAX_LISTED = 20;

const forShell = (path: string): string => (/^[\w/.:+-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`);

/** The user's side: the repository's root, the target's place below it, and its commit. */
interface Checkout {
  root: string;
  prefix: string;
  head: string;
}

async function inspect(directory: string): Promise<Checkout> {
  const refuse = (fault: string, remedy: string): SubagentError =>
    new SubagentError("SUBAGENT_START_FAILED", `A worktree cannot be made: ${directory} ${fault}. ${remedy}`);
  const root = await git(directory, "rev-parse", "--show-toplevel").catch((error: unknown) => {
    throw refuse(`is not in a Git repository (${messageOf(error)})`, "Delegate without worktree isolation.");
  });
  const head = await git(root, "rev-parse", "--verify", "HEAD^{commit}").catch(() => {
    throw refuse("has no commit yet", "Commit first, or delegate without worktree isolation.");
  });
  return { root, head, prefix: await git(directory, "rev-parse", "--show-prefix") };
}

/** Puts the branch in its worktree. Says whether it is new or moved to `head`, and so holds no work of its own. */
async function checkOut({ root, head }: Checkout, { name, worktree }: Branch): Promise<"new" | "merged" | "continued"> {
  const exists = await succeeds(git(root, "show-ref", "--verify", `refs/heads/${name}`));
  if (!fs.existsSync(worktree)) {
    // Git still knows a worktree whose folder was deleted by hand.
    if (exists) await succeeds(git(root, "worktree", "remove", worktree));
    await git(root, "worktree", "add", "--quiet", ...(exists ? [worktree, name] : ["-b", name, worktree, head]));
  } else if (!fs.existsSync(join(worktree, ".git"))) {
    throw new Error(`${worktree} is no longer a Git worktree. Move it away`);
  }
  if (!exists) return "new";
  const merged =
    (await succeeds(git(root, "merge-base", "--is-ancestor", `refs/heads/${name}`, head))) &&
    (await isOn(name, worktree)) &&
    !(await git(worktree, "status", "--porcelain"));
  if (merged) await git(worktree, "merge", "--ff-only", "--no-overwrite-ignore", head);
  return merged ? "merged" : "continued";
}

async function isOn(branch: string, worktree: string): Promise<boolean> {
  return (await git(worktree, "symbolic-ref", "HEAD").catch(() => "")) === `refs/heads/${branch}`;
}

export class GitWorktree implements Worktree {
  readonly branch: Branch;
  readonly place: Place;
  readonly #checkout: Checkout;
  readonly #agent: string;
  readonly #notes: string[];

  private constructor(checkout: Checkout, branch: Branch, agent: string, news: string[], warnings: string[]) {
    this.#checkout = checkout;
    this.branch = branch;
    this.#agent = agent;
    this.#notes = [...news, ...warnings];
    const briefing = [
      `You work in a Git worktree, on the branch ${branch.name}. Stay on it: changes are committed for you at the end.`,
      "If you are given a path in another checkout of this repository, use the same file in this worktree.",
      ...news,
    ].join(" ");
    this.place = { root: branch.worktree, cwd: join(branch.worktree, checkout.prefix, "."), briefing };
  }

  static async open(directory: string, branch: Branch, agent: string, hadBranch: boolean): Promise<GitWorktree> {
    const checkout = await inspect(directory);
    const dirty = await git(checkout.root, "status", "--porcelain");
    const start = await checkOut(checkout, branch);
    const fate = { new: "had been deleted", merged: "had been merged, or held no work", continued: "" }[start];
    const news = hadBranch && fate ? [`The branch ${fate}, so this task began from the checkout's latest commit.`] : [];
    const warnings = dirty ? [`${checkout.root} had uncommitted changes, which it could not see.`] : [];
    const worktree = new GitWorktree(checkout, branch, agent, news, warnings);
    // Git has no entry for a folder without committed files.
    await fs.promises.mkdir(worktree.place.cwd, { recursive: true });
    return worktree;
  }

  async close(): Promise<Leftover & { notes: string[] }> {
    const { name, worktree } = this.branch;
    const notes: string[] = [];
    const stays = await this.#commitAndRemove().then(
      () => false,
      (error: unknown) => notes.push(`Its worktree stays at ${worktree}, because ${messageOf(error)}.`) > 0,
    );
    const summary = await this.#settleBranch(stays).catch((error: unknown) => [
      `Its branch is ${name}, which could not be read: ${messageOf(error)}.`,
    ]);
    const unmerged = summary.length > 0;
    if (!unmerged && !stays) notes.push("It changed no file, so no branch or worktree is left.");
    return {
      notes: [...summary, ...notes, ...this.#notes],
      unmerged: unmerged ? name : undefined,
      worktree: stays ? worktree : undefined,
    };
  }

  async #commitAndRemove(): Promise<void> {
    const { name, worktree } = this.branch;
    if (!(await isOn(name, worktree))) throw new Error("it left its branch, and nothing was committed for it");
    await this.#commit().catch((error: unknown) => {
      throw new Error(`its changes could not be committed: ${messageOf(error)}`);
    });
    // Git would delete these without a word, and one of them may be the work.
    const others = ["--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory"];
    const ignored = await git(worktree, "ls-files", ...others);
    if (ignored) throw new Error(`it holds files that Git ignores: ${oneLine(ignored.replaceAll("\n", ", "), 200)}`);
    await git(this.#checkout.root, "worktree", "remove", worktree);
  }

  async #commit(): Promise<void> {
    const { worktree } = this.branch;
    await git(worktree, "add", "--all");
    if (await succeeds(git(worktree, "diff", "--cached", "--quiet", "--no-ext-diff"))) return;
    const identity = (await succeeds(git(worktree, "var", "GIT_COMMITTER_IDENT"))) ? [] : NO_IDENTITY;
    await git(worktree, ...identity, "commit", "--quiet", "--message", `Work of the subagent ${oneLine(this.#agent)}`);
  }

  /** Describes a branch that has commits of its own. One that has none is deleted, unless its worktree stays. */
  async #settleBranch(stays: boolean): Promise<string[]> {
    const { root, head } = this.#checkout;
    const { name } = this.branch;
    const ref = `refs/heads/${name}`;
    if (await succeeds(git(root, "merge-base", "--is-ancestor", ref, head))) {
      if (!stays) await git(root, "branch", "--delete", "--force", name);
      return [];
    }
    const stat = await git(root, "diff", `--stat=100,60,${MAX_LISTED}`, `${head}...${ref}`, "--");
    return [
      `Its work is on the branch ${name}, and is not merged:\n${stat}`,
      `To merge it: git -C ${forShell(root)} merge ${name}`,
    ];
  }
}
