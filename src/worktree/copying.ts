/** Copies into a new worktree the ignored files that the project needs to run, such as its dependencies. */
import fs from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { readSmallFile } from "../delegation/files.ts";
import { ifMissing, isAbsent, isInside } from "../shared/fs.ts";
import { messageOf } from "../tree/errors.ts";
import type { Context } from "./context.ts";
import { type Git, ifNone } from "./git.ts";
import { outermost } from "./paths.ts";

const INCLUDE_FILE = ".worktreeinclude";
const BY_DEFAULT = ["node_modules", ".env", ".env.*"].map((pattern) => `--exclude=${pattern}`);

/** Enough to keep Node's threads busy, and few enough that the root's own file work does not queue behind them. */
const LANES = 8;

/** The options that give Git the patterns. `notes` gets the reason if the project's own are not used. */
export function includeOptions(root: string, isTrusted: boolean, notes: string[]): string[] {
  const file = join(root, INCLUDE_FILE);
  if (isAbsent(fs, file)) return BY_DEFAULT;
  if (!isTrusted) {
    notes.push(`${file} was not used: the project is not trusted.`);
    return BY_DEFAULT;
  }
  try {
    const text = readSmallFile(fs, file);
    // Git would take the whole file for one pattern.
    if (text.includes("\r") && !text.includes("\n"))
      throw new Error("its lines end with CR alone; save it with LF or CRLF");
    return [`--exclude-from=${file}`];
  } catch (error) {
    // The file may be there to keep `.env` out, so the default list does not stand in for it.
    notes.push(`${file} was not used: ${messageOf(error)}. Nothing was copied.`);
    return [];
  }
}

/** A folder that is not there must end with a slash. */
export async function ignoredAmong(git: Git, root: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // Without the dot, Git would read a leading colon as an option.
  const input = paths.map((path) => `./${path}\0`).join("");
  const ignored = await git.list(root, ["check-ignore", "-z", "--stdin"], { input }).catch(ifNone);
  return outermost((ignored ?? []).map((path) => path.slice(2)));
}

/** The files and folders of the checkout that match the patterns, and that Git ignores. */
export async function findIncluded({ git, checkout: { root } }: Context, options: string[]): Promise<string[]> {
  if (options.length === 0) return [];
  const args = ["ls-files", "-z", "--others", "--ignored", "--directory", ...options];
  return ignoredAmong(git, root, await git.list(root, args));
}

type Kind = Pick<fs.Stats, "isDirectory" | "isFile" | "isSymbolicLink">;

/** A link into the checkout must lead into the worktree, or a change through it would reach the user's files. */
function retargeted(link: string, to: string, text: string, { checkout, branch }: Context): string {
  const target = resolve(dirname(link), text);
  if (isInside(checkout.root, target))
    return relative(dirname(to), join(branch.worktree, relative(checkout.root, target))) || ".";
  // Inside a linked folder that is copied whole, a relative link still has its target beside it.
  return isAbsolute(text) || !isInside(checkout.root, link) ? text : target;
}

/** An entry that is itself a link is copied as what it points to. Sockets and files that vanish are passed over. */
export async function copyIn(context: Context, entries: string[], signal: AbortSignal): Promise<void> {
  const { promises, constants } = fs;
  // Without EXCL, Node first truncates the new file, and ext4 answers that by writing it out on close.
  const mode = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;
  const steps: (() => Promise<void>)[] = [];
  const copy = async (from: string, to: string, kind: Kind): Promise<void> => {
    if (kind.isFile()) await promises.copyFile(from, to, mode);
    else if (kind.isSymbolicLink())
      await promises.symlink(retargeted(from, to, await promises.readlink(from), context), to);
    // The agent directory may lie in the checkout, and must not be copied into itself.
    else if (kind.isDirectory() && !isInside(from, context.branch.worktree)) {
      const [inside] = await Promise.all([promises.readdir(from, { withFileTypes: true }), promises.mkdir(to)]);
      for (const entry of inside) steps.push(() => copy(join(from, entry.name), join(to, entry.name), entry));
    }
  };
  for (const entry of entries) {
    steps.push(async () => {
      const [from, to] = [
        await promises.realpath(join(context.checkout.root, entry)),
        join(context.branch.worktree, entry),
      ];
      await promises.mkdir(dirname(to), { recursive: true });
      await copy(from, to, await promises.stat(from));
    });
  }

  const running = new Set<Promise<unknown>>();
  const faults: unknown[] = [];
  const hasMore = (): boolean => steps.length > 0 && faults.length === 0 && !signal.aborted;
  while (hasMore() || running.size > 0) {
    const step = hasMore() && running.size < LANES ? steps.pop() : undefined;
    if (!step) await Promise.race(running);
    else {
      const done: Promise<unknown> = step()
        .catch(ifMissing)
        .catch((error: unknown) => faults.push(error))
        .finally(() => running.delete(done));
      running.add(done);
    }
  }
  signal.throwIfAborted();
  if (faults.length > 0) throw new Error(`copying ignored files failed: ${messageOf(faults[0])}`);
}
