/** One parent's direct children, on disk. */
import { Type } from "@sinclair/typebox";
import { Compile } from "@sinclair/typebox/compile";
import { AgentRecord, Identity } from "../model/agent.ts";
import { quote, SubagentError } from "../model/errors.ts";
import { type Fs, ifMissing, replaceFile } from "../shared/fs.ts";
import { parsedIfJson } from "../shared/json.ts";
import type { Lineage } from "../tree/store-port.ts";
import { parentFilePath, sessionKey, storeError } from "./paths.ts";

const SCHEMA_VERSION = 1;

const Head = Compile(
  Type.Object({
    schemaVersion: Type.Literal(SCHEMA_VERSION),
    root: Identity,
    owner: Identity,
    parent: Type.Union([Identity, Type.Null()]),
    children: Type.Object({}),
  }),
);
const Child = Compile(AgentRecord);

export type Children = Map<string, AgentRecord>;

export interface ParentContent extends Lineage {
  root: Identity;
  children: Children;
}

/** The root that a parent file names, even if one of its children is damaged. */
export function rootNamedIn(text: string): Identity | undefined {
  const file = parsedIfJson(text);
  return Head.Check(file) ? file.root : undefined;
}

/** The content, or what is wrong with it in words that follow the file's path. */
export function contentOf(text: string): ParentContent | string {
  const file = parsedIfJson(text);
  if (file === text) return "is not valid JSON";
  if (!Head.Check(file)) return `is not a parent file of format ${SCHEMA_VERSION}`;
  const children: Children = new Map();
  for (const [name, record] of Object.entries(file.children)) {
    if (!Child.Check(record)) return `has a damaged entry for ${quote(name)}`;
    children.set(name, record);
  }
  return { ...file, children };
}

function same(a: Identity | null, b: Identity | null): boolean {
  return a && b ? sessionKey(a) === sessionKey(b) : a === b;
}

export class ParentFile {
  readonly path: string;
  readonly #fs: Fs;
  readonly #identities: Lineage & { root: Identity };
  /** What it held when last read or written. While its bytes are the same, they need no second check. */
  #known: { bytes: Buffer; children: Children } | undefined;

  constructor(fs: Fs, agentDir: string, root: Identity, lineage: Lineage) {
    this.#fs = fs;
    this.#identities = { root, ...lineage };
    this.path = parentFilePath(agentDir, lineage.owner);
  }

  damaged(cause: string): SubagentError {
    const remedy = "Nothing was changed. Repair it or restore it from a backup, or start a new session with /new.";
    return new SubagentError("STORE_ERROR", `${this.path} ${cause}. ${remedy}`);
  }

  /** A file that is `required`, or that has been seen before, is not taken for an empty one when it is missing. */
  async read(required = false): Promise<Children> {
    try {
      const stats = await this.#fs.promises.lstat(this.path).catch(ifMissing);
      if (!stats && (required || this.#known)) throw this.damaged("is missing");
      if (!stats) return new Map();
      if (!stats.isFile()) throw this.damaged("is a symlink or not a file");
      const bytes = await this.#fs.promises.readFile(this.path);
      if (!this.#known?.bytes.equals(bytes)) this.#known = { bytes, children: this.#parse(bytes.toString()) };
      return new Map(this.#known.children);
    } catch (error) {
      throw storeError(error, this.path);
    }
  }

  /** `mayCommit` runs just before the file is replaced, and throws to prevent that. */
  async write(children: Children, mayCommit: () => Promise<void>): Promise<void> {
    const text = JSON.stringify({
      schemaVersion: SCHEMA_VERSION,
      ...this.#identities,
      children: Object.fromEntries(children),
    });
    await replaceFile(this.#fs, this.path, text, { mayCommit }).catch((error: unknown) => {
      throw storeError(error, this.path);
    });
    this.#known = { bytes: Buffer.from(text), children };
  }

  #parse(text: string): Children {
    const file = contentOf(text);
    if (typeof file === "string") throw this.damaged(file);
    const { root, owner, parent } = this.#identities;
    if (same(file.root, root) && same(file.owner, owner) && same(file.parent, parent)) return file.children;
    throw this.damaged("belongs to another session");
  }
}
