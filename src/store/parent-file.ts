import { randomUUID } from "node:crypto";
import { Type } from "@sinclair/typebox";
import { Compile } from "@sinclair/typebox/compile";
import { quote, SubagentError } from "../model/errors.ts";
import { RoleSnapshot, roleKeys } from "../model/role.ts";
import { type Fs, hasCode, ifMissing } from "../shared/fs.ts";
import type { Lineage } from "../tree/store-port.ts";
import type { AgentRecord, Identity } from "../tree/types.ts";
import { sessionKey, storeError, storePath } from "./paths.ts";

const SCHEMA_VERSION = 1;

/** Windows refuses a rename over a file that is open, as it is for a moment in another window or a virus scanner. */
const RENAME_WAITS_MS = [10, 20, 40, 80, 160, 320, 640, 1280];
const isInUse = (error: unknown): boolean => hasCode(error, "EPERM") || hasCode(error, "EBUSY");

const identity = { sessionId: Type.String({ minLength: 1 }), sessionFile: Type.String({ minLength: 1 }) };
const Head = Compile(
  Type.Object({
    schemaVersion: Type.Literal(SCHEMA_VERSION),
    root: Type.Object(identity),
    owner: Type.Object(identity),
    parent: Type.Union([Type.Object(identity), Type.Null()]),
    children: Type.Object({}),
  }),
);
const Child = Compile(
  Type.Object({
    ...identity,
    roleSnapshot: RoleSnapshot,
    state: Type.Enum(["opening", "running", "idle", "interrupted"]),
    stopped: Type.Optional(Type.Boolean()),
    hasChildren: Type.Optional(Type.Boolean()),
    pending: Type.Optional(
      Type.Object({
        choice: Type.Object({
          pattern: Type.Optional(Type.String()),
          thinking: roleKeys.thinking,
          parentModel: Type.Optional(Type.Object({ provider: Type.String(), id: Type.String() })),
          parentThinking: roleKeys.thinking,
        }),
        fork: Type.Optional(
          Type.Object({
            sessionFile: Type.String(),
            leafId: Type.Union([Type.String(), Type.Null()]),
            sentWith: Type.Optional(Type.String()),
          }),
        ),
      }),
    ),
    branch: Type.Optional(Type.Object({ name: Type.String(), target: Type.String(), worktree: Type.String() })),
  }),
);

export function parentFilePath(agentDir: string, owner: Identity): string {
  return storePath(agentDir, "sessions", `${sessionKey(owner)}.json`);
}

/** The root that a parent file names, if it is a readable one. */
export function rootNamedIn(text: string): Identity | undefined {
  try {
    const file: unknown = JSON.parse(text);
    return Head.Check(file) ? file.root : undefined;
  } catch {
    return undefined;
  }
}

export type Children = Map<string, AgentRecord>;

export interface ParentContent extends Lineage {
  root: Identity;
  children: Children;
}

/** For a reader that does not know whose file it is. Undefined, or a throw, if any of it is damaged. */
export function contentOf(text: string): ParentContent | undefined {
  const file: unknown = JSON.parse(text);
  if (!Head.Check(file)) return undefined;
  const children: Children = new Map();
  for (const [name, record] of Object.entries(file.children)) {
    if (!Child.Check(record)) return undefined;
    children.set(name, record);
  }
  return { ...file, children };
}

function same(a: Identity | null, b: Identity | null): boolean {
  return a && b ? sessionKey(a) === sessionKey(b) : a === b;
}

/** One parent's direct children, on disk. */
export class ParentFile {
  readonly path: string;
  readonly #fs: Fs;
  readonly #identities: Lineage & { root: Identity };

  constructor(fs: Fs, agentDir: string, root: Identity, lineage: Lineage) {
    this.#fs = fs;
    this.#identities = { root, ...lineage };
    this.path = parentFilePath(agentDir, lineage.owner);
  }

  damaged(cause: string): SubagentError {
    const remedy = "Nothing was changed. Repair it or restore it from a backup, or start a new session with /new.";
    return new SubagentError("STORE_ERROR", `${this.path} ${cause}. ${remedy}`);
  }

  /** Undefined if there is no such file. */
  async read(): Promise<Children | undefined> {
    try {
      const stats = await this.#fs.promises.lstat(this.path).catch(ifMissing);
      if (!stats) return undefined;
      if (!stats.isFile()) throw this.damaged("is a symlink or not a file");
      return this.#parse(await this.#fs.promises.readFile(this.path, "utf8"));
    } catch (error) {
      throw error instanceof SyntaxError ? this.damaged("is not valid JSON") : storeError(error, this.path);
    }
  }

  /** Replaces the file in one rename. `mayCommit` has the last word before that. */
  async write(children: Children, mayCommit: () => Promise<void>): Promise<void> {
    const { promises } = this.#fs;
    const content = { schemaVersion: SCHEMA_VERSION, ...this.#identities, children: Object.fromEntries(children) };
    const draft = `${this.path}.${randomUUID()}.tmp`;
    try {
      await promises.writeFile(draft, JSON.stringify(content), { mode: 0o600, flag: "wx", flush: true });
      await this.#replaceWith(draft, mayCommit, RENAME_WAITS_MS);
    } catch (error) {
      await promises.unlink(draft).catch(() => undefined);
      throw storeError(error, this.path);
    }
  }

  async #replaceWith(draft: string, mayCommit: () => Promise<void>, [wait, ...later]: number[]): Promise<void> {
    await mayCommit();
    try {
      await this.#fs.promises.rename(draft, this.path);
    } catch (error) {
      if (wait === undefined || !isInUse(error)) throw error;
      await new Promise((resolve) => setTimeout(resolve, wait));
      await this.#replaceWith(draft, mayCommit, later);
    }
  }

  #parse(text: string): Children {
    const file: unknown = JSON.parse(text);
    if (!Head.Check(file)) throw this.damaged(`is not a parent file of format ${SCHEMA_VERSION}`);
    const { root, owner, parent } = this.#identities;
    if (!same(file.root, root) || !same(file.owner, owner) || !same(file.parent, parent)) {
      throw this.damaged("belongs to another session");
    }
    const children: Children = new Map();
    for (const [name, record] of Object.entries(file.children)) {
      if (!Child.Check(record)) throw this.damaged(`has a damaged entry for ${quote(name)}`);
      children.set(name, record);
    }
    return children;
  }
}
