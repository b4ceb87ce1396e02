/** What we remember about one branch and its worktree, in `<agentDir>/subagents/branches/<name>-<id>/`. */
import fs from "node:fs";
import { basename, join } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { Branch } from "../model/agent.ts";
import type { Place } from "../process/environment.ts";
import { ifMissing, replaceFile } from "../shared/fs.ts";
import { isRecord } from "../shared/json.ts";
import { shellWord } from "../shared/text.ts";
import { storeError, storePath } from "../store/paths.ts";
import { type Leftover, WorktreeSettings } from "../tree/git-port.ts";
import { type Checkout, currentBranch, type Git } from "./git.ts";

const paths = Type.Array(Type.String());

/**
 * - `half-made`: from before the worktree is made until it is whole. Nothing in it is anybody's work.
 * - `whole`: the worktree, if it is there, may hold work.
 * - `merged`: we merged the branch, and deleted it for that reason.
 */
const Stage = Type.Enum(["half-made", "whole", "merged"]);

/** What `work.ts` measures the agent's work from. */
const Base = Type.Object({
  commit: Type.String(),
  /** The branch's tip when this was worked out. */
  tip: Type.Optional(Type.String()),
  /** The commits that the agent has made. */
  made: Type.Optional(paths),
});

const Copies = Type.Object({
  /** What copying and the set-up put into the worktree, and when they were done. */
  paths,
  at: Type.Number(),
  /** What was copied from the checkout, and when that began. */
  sources: Type.Optional(Type.Object({ paths, at: Type.Number() })),
  /** The `worktree_setup` that has run, and whether it changed files that Git does not ignore. */
  setUp: Type.Optional(Type.Object({ command: Type.String(), isInBase: Type.Boolean() })),
});

const Facts = Type.Object({
  stage: Stage,
  /** Absent until its first task. */
  branch: Type.Optional(Branch),
  base: Type.Optional(Base),
  /** The agent whose work it was given as `base`. */
  buildsOn: Type.Optional(Type.Object({ name: Type.String(), branch: Branch })),
  /** When the branch was last cut, and when that of the work which it builds on was. They tell two pieces of work apart. */
  cutAt: Type.Optional(Type.Number()),
  belowCutAt: Type.Optional(Type.Number()),
  /** The branch of the lead whose worktree it was cut from. */
  parent: Type.Optional(Type.String()),
  /** The process whose task has it open. */
  usedBy: Type.Optional(Type.Integer()),
  copies: Copies,
  /** What was moved out of the worktree: to `parked/` if it can be made again, and to `kept/` if it may be work. */
  parked: paths,
  kept: paths,
  /** Sentences that say where the commits are that it made in submodules. */
  inSubmodules: Type.Optional(paths),

  // A merge needs the rest, also in a session that does not have the agent.
  settings: Type.Optional(WorktreeSettings),
  verify: Type.Optional(Type.String()),
  verifiedTree: Type.Optional(Type.String()),
  /** Its reply to the first task that completed on this branch, or to the first after a hook refused the message. */
  reply: Type.Optional(Type.String()),
  message: Type.Optional(Type.Enum(["refused", "rewritten"])),
  /** Written just before a commit lands, so that after a kill the work is known to be merged. */
  landed: Type.Optional(Type.Object({ tip: Type.String(), commit: Type.String() })),
});
type Facts = Static<typeof Facts>;

/** Reads the flat form, which had no `stage`. A missing file reads as an empty one of those. */
function upgraded(stored: unknown): unknown {
  if (!isRecord(stored) || "stage" in stored) return stored;
  const { isHalfMade, wasMerged, cutFrom, provided = [], providedAt = 0, setUp, ...rest } = stored;
  return {
    stage: wasMerged ? "merged" : isHalfMade ? "half-made" : "whole",
    base: cutFrom && { commit: cutFrom },
    copies: { paths: provided, at: providedAt, setUp },
    parked: [],
    kept: [],
    ...rest,
  };
}

export const branchesFolder = (agentDir: string): string => storePath(agentDir, "branches");

export class BranchState {
  readonly folder: string;
  #facts: Facts;

  private constructor(folder: string, facts: Facts) {
    this.folder = folder;
    this.#facts = facts;
  }

  static async read(agentDir: string, { name }: Pick<Branch, "name">): Promise<BranchState> {
    const folder = join(branchesFolder(agentDir), basename(name));
    const file = join(folder, "state.json");
    try {
      const facts = upgraded(JSON.parse((await fs.promises.readFile(file, "utf8").catch(ifMissing)) ?? "{}"));
      Value.Assert(Facts, facts);
      return new BranchState(folder, facts);
    } catch (error) {
      throw storeError(error, file);
    }
  }

  get facts(): Readonly<Facts> {
    return this.#facts;
  }

  async update(change: Partial<Facts>): Promise<void> {
    const facts = { ...this.#facts, ...change };
    await fs.promises.mkdir(this.folder, { recursive: true, mode: 0o700 });
    await replaceFile(fs, join(this.folder, "state.json"), JSON.stringify(facts));
    this.#facts = facts;
  }
}

/** Undefined if its facts do not say, or cannot be read. */
export async function recordedBranch(agentDir: string, name: string): Promise<Branch | undefined> {
  return (await BranchState.read(agentDir, { name }).catch(() => undefined))?.facts.branch;
}

/** What each step on one agent's branch is given. */
export interface Context {
  git: Git;
  agentDir: string;
  branch: Branch;
  checkout: Checkout;
  /** The roots of the user's checkout, and then of each worktree above this one. */
  checkouts: string[];
  signal: AbortSignal;
  state: BranchState;
  /** For short work that reads or changes the list of worktrees. Git fails if it meets the half-made entry of another. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
}

export const refOf = ({ name }: Pick<Branch, "name">): string => `refs/heads/${name}`;

/** Git's own folder for the worktree, with its index and reflog. It is still there if the worktree was deleted. */
export function gitDirOf({ checkout, branch }: Context): string {
  return join(checkout.repository, "worktrees", basename(branch.worktree));
}

/** The same for another agent's branch, to read it. */
export async function contextOf(context: Context, branch: Branch): Promise<Context> {
  return { ...context, branch, state: await BranchState.read(context.agentDir, branch) };
}

/** The branches of the leads above this branch's agent. */
export async function parentsOf(agentDir: string, name: string): Promise<string[]> {
  const parent = (await BranchState.read(agentDir, { name }).catch(() => undefined))?.facts.parent;
  return parent ? [parent, ...(await parentsOf(agentDir, parent))] : [];
}

export const placeOf = ({ branch, checkouts }: Context): Place => ({ root: branch.worktree, checkouts });

/** A file watcher may have made the empty folders of a worktree again. */
export function holdsFiles(folder: string): boolean {
  const entries = fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  return entries.some((entry) => !entry.isDirectory()) || entries.some(({ name }) => holdsFiles(join(folder, name)));
}

/** Whether the worktree's folder is there and may hold work. */
export const mayHoldWork = ({ state, branch }: Context): boolean =>
  state.facts.stage !== "half-made" && holdsFiles(branch.worktree);

/** The start of a command that the user can paste. */
export function gitIn(path: string): string {
  return `git -C ${shellWord(path)}`;
}

// Which of our branches and worktrees exist. Nothing here writes, and a repository that has gone has no branches.

export const PREFIX = "subagents";

function ours(git: Git, directory: string, ...options: string[]): Promise<string[]> {
  const args = ["for-each-ref", ...options, "--format=%(refname:strip=2)", `refs/heads/${PREFIX}/`];
  return git.lines(directory, args).catch(() => []);
}

/** By name: whether it is merged into the checkout's branch, or into `orInto`. */
async function branchesIn(git: Git, directory: string, orInto?: string): Promise<Map<string, boolean>> {
  const [all, current] = await Promise.all([ours(git, directory), currentBranch(git, directory).catch(() => "")]);
  const merged: string[] = [];
  for (const into of all.length > 0 ? [current, orInto] : []) {
    const found = into ? await ours(git, directory, `--merged=${refOf({ name: into })}`) : [];
    merged.push(...found.filter((name) => name !== into));
  }
  return new Map(all.map((name) => [name, merged.includes(name)]));
}

export async function survey(git: Git, branches: Branch[], orInto?: string): Promise<[string, Leftover][]> {
  const targets = [...new Set(branches.map(({ target }) => target))];
  const found = await Promise.all(targets.map((target) => branchesIn(git, target, orInto)));
  const isMerged = new Map(found.flatMap((some) => [...some]));
  return branches.map(({ name, worktree }) => [
    name,
    {
      unmerged: isMerged.get(name) === false ? name : undefined,
      merged: isMerged.get(name) ? name : undefined,
      worktree: holdsFiles(worktree) ? worktree : undefined,
    },
  ]);
}

/** Every branch of ours in these directories' repositories, and every worktree that has lost its branch. */
export async function findAll(git: Git, agentDir: string, directories: string[]): Promise<Branch[]> {
  const folder = storePath(agentDir, "worktrees");
  const worktrees = await fs.promises.readdir(folder).catch(() => []);
  // A branch's name ends with the start of its worktree's.
  const worktreeOf = (name: string): string | undefined => worktrees.find((id) => name.endsWith(`-${id.slice(0, 8)}`));
  const found = new Map<string, Branch>();
  for (const target of directories) {
    // The user may have branches of their own in our folder.
    for (const name of (await ours(git, target)).filter((name) => /^[^/]+\/[a-z0-9-]+-[0-9a-f]{8}$/.test(name)))
      if (!found.has(name)) {
        // Git still has an entry for a worktree whose folder was deleted.
        const worktree =
          (await recordedBranch(agentDir, name))?.worktree ?? join(folder, worktreeOf(name) ?? basename(name));
        found.set(name, { name, target, worktree });
      }
  }
  for (const name of (await fs.promises.readdir(branchesFolder(agentDir)).catch(() => [])).filter(worktreeOf)) {
    const branch = await recordedBranch(agentDir, name);
    if (branch && directories.includes(branch.target)) found.set(branch.name, branch);
  }
  return [...found.values()];
}
