/** What we remember about one branch and its worktree, in `<agentDir>/subagents/branches/<name>-<id>/`. */
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { basename, join } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { ifMissing } from "../shared/fs.ts";
import { storeError, storePath } from "../store/paths.ts";
import type { Branch } from "../tree/types.ts";

const paths = Type.Array(Type.String());

const Facts = Type.Partial(
  Type.Object({
    branch: Type.Object({ name: Type.String(), target: Type.String(), worktree: Type.String() }),
    /** Set before the worktree is made, and until it is whole. Meanwhile nothing in it is anybody's work. */
    isHalfMade: Type.Boolean(),
    /** The process whose task has it open. */
    usedBy: Type.Integer(),
    /** The commit after which the agent's own work begins. */
    cutFrom: Type.String(),
    /** What `cutFrom` was before the set-up added to it. After a kill, the branch may still be there. */
    formerBase: Type.String(),
    /** `cutFrom` is one of ours, with the user's uncommitted work or what the set-up changed. It must not land. */
    hasBase: Type.Boolean(),
    /** The `worktree_setup` that has run, and whether it changed files that Git does not ignore. */
    setUp: Type.Object({ command: Type.String(), isInBase: Type.Boolean() }),
    /** The files and folders that copying and the set-up put there, and when they were done. */
    provided: paths,
    providedAt: Type.Number(),
    /** What was moved out of the worktree: to `parked/` if it can be made again, and to `kept/` if it may be work. */
    parked: paths,
    kept: paths,
    /** We merged it, and deleted it for that reason. */
    wasMerged: Type.Boolean(),
  }),
);

type Facts = Static<typeof Facts>;

export const branchesFolder = (agentDir: string): string => storePath(agentDir, "branches");

/** A branch that an earlier version made has no folder, and so no facts. */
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
      const facts: unknown = JSON.parse((await fs.promises.readFile(file, "utf8").catch(ifMissing)) ?? "{}");
      Value.Assert(Facts, facts);
      return new BranchState(folder, facts);
    } catch (error) {
      throw storeError(error, file);
    }
  }

  get facts(): Readonly<Facts> {
    return this.#facts;
  }

  async update(change: Facts): Promise<void> {
    const facts = { ...this.#facts, ...change };
    const draft = join(this.folder, `${randomUUID()}.tmp`);
    await fs.promises.mkdir(this.folder, { recursive: true, mode: 0o700 });
    await fs.promises.writeFile(draft, JSON.stringify(facts), { mode: 0o600, flush: true });
    await fs.promises.rename(draft, join(this.folder, "state.json"));
    this.#facts = facts;
  }
}

/** Undefined if its facts do not say, or cannot be read. */
export async function recordedBranch(agentDir: string, name: string): Promise<Branch | undefined> {
  return (await BranchState.read(agentDir, { name }).catch(() => undefined))?.facts.branch;
}
