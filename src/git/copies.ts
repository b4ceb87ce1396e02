/** Gives a worktree the ignored files that the project needs to run, such as its dependencies, and runs its set-up. */
import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { messageOf } from "../model/errors.ts";
import type { Progress } from "../model/task.ts";
import { counterpart, EDITABLE, repointed } from "../process/environment.ts";
import { runCommand } from "../process/processes.ts";
import { readSmallFile } from "../settings/files.ts";
import { hasCode, ifMissing, isAbsent, isInside } from "../shared/fs.ts";
import { oneLine } from "../shared/text.ts";
import type { WorktreeSettings } from "../tree/git-port.ts";
import { type Context, placeOf } from "./branch.ts";
import { outermost, overlapping, pathList } from "./git.ts";
import {
  anyChanged,
  bringBack,
  dropParked,
  folderOf,
  ignoredAmong,
  ignoresItself,
  isThere,
  throwAway,
} from "./ignored.ts";

const INCLUDE_FILE = ".worktreeinclude";
const BY_DEFAULT = ["node_modules", ".env", ".env.*"].map((pattern) => `--exclude=${pattern}`);

/** Enough to keep Node's threads busy, and few enough that the root's own file work does not queue behind them. */
const LANES = 8;
const MAX_SHIM_BYTES = 200_000;

/** The options that give Git the patterns. `notes` gets the reason if the project's own are not used. */
function includeOptions(root: string, isTrusted: boolean, notes: string[]): string[] {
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

/** The files and folders of the checkout that match the patterns, and that Git ignores. */
async function findIncluded({ git, checkout: { root } }: Context, options: string[]): Promise<string[]> {
  if (options.length === 0) return [];
  const args = ["ls-files", "-z", "--others", "--ignored", "--directory", ...options];
  const matching = await git.list(root, args);
  return outermost([
    ...(await ignoredAmong(git, root, matching)),
    ...matching.filter((entry) => ignoresItself(join(root, entry))),
  ]);
}

type Kind = Pick<fs.Stats, "isDirectory" | "isFile" | "isSymbolicLink">;

/** A link into the checkout must lead into the worktree, or a change through it would reach the user's files. */
function retargeted(link: string, to: string, text: string, context: Context): string {
  const target = resolve(dirname(link), text);
  const own = counterpart(placeOf(context), target);
  if (own) return relative(dirname(to), own) || ".";
  // Inside a linked folder that is copied whole, a relative link still has its target beside it.
  return isAbsolute(text) || !isInside(context.checkout.root, link) ? text : target;
}

/** Without a privilege, Windows makes only junctions, which are for folders. Other systems ignore the type. */
async function copyLink(from: string, to: string, context: Context): Promise<void> {
  const target = retargeted(from, to, await fs.promises.readlink(from), context);
  const isFile = (await fs.promises.stat(from).catch(() => undefined))?.isFile();
  await fs.promises.symlink(target, to, isFile ? "file" : "junction").catch((error: unknown) => {
    if (!isFile || !hasCode(error, "EPERM")) throw error;
    return fs.promises.copyFile(from, to);
  });
}

/** Installers write the checkout's absolute path into these: pnpm's shims, and a virtualenv's scripts and settings. */
const isShim = (file: string): boolean =>
  /^(\.?bin|Scripts)$/.test(basename(dirname(file))) || EDITABLE.test(basename(file));

async function repoint(file: string, context: Context): Promise<void> {
  if ((await fs.promises.stat(file)).size > MAX_SHIM_BYTES) return;
  const bytes = await fs.promises.readFile(file);
  const text = isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : "";
  const own = repointed(placeOf(context), text);
  if (own === text) return;
  await fs.promises.chmod(file, (await fs.promises.stat(file)).mode | 0o200);
  await fs.promises.writeFile(file, own);
}

/** An entry that is itself a link is copied as what it points to. Sockets and files that vanish are passed over. */
async function copyIn(context: Context, entries: string[], signal: AbortSignal): Promise<void> {
  const { promises, constants } = fs;
  // Without EXCL, Node first truncates the new file, and ext4 answers that by writing it out on close.
  const mode = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;
  const steps: (() => Promise<void>)[] = [];
  const copy = async (from: string, to: string, kind: Kind): Promise<void> => {
    if (kind.isFile()) {
      await promises.copyFile(from, to, mode);
      if (isShim(to)) await repoint(to, context);
    } else if (kind.isSymbolicLink()) await copyLink(from, to, context);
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

  const faults: unknown[] = [];
  const hasMore = (): boolean => steps.length > 0 && faults.length === 0 && !signal.aborted;
  let lanes = 0;
  const runLane = async (): Promise<void> => {
    const others: Promise<void>[] = [];
    lanes++;
    while (hasMore()) {
      const step = steps.pop();
      await step?.()
        .catch(ifMissing)
        .catch((error: unknown) => faults.push(error));
      while (lanes < LANES && hasMore()) others.push(runLane());
    }
    lanes--;
    await Promise.all(others);
  };
  await runLane();
  signal.throwIfAborted();
  if (faults.length > 0) throw new Error(`copying ignored files failed: ${messageOf(faults[0])}`);
}

interface Order {
  /** Absent for a branch whose last task was run by a release that stored none. */
  settings: WorktreeSettings | undefined;
  /** The files of the commit that is checked out. */
  tracked: string[];
  signal: AbortSignal;
  /** For the report. */
  notes: string[];
  /** The checkout is for checking a merge, so it gets nothing that the agent has kept aside. */
  isForCheck?: boolean;
  /** Settles once the tracked files are there, if they are still being written. */
  checkingOut?: Promise<unknown>;
}

/**
 * Brings back the copies of the agent's last task, and copies whatever they lack or the user has changed since.
 * Resolves to whether the set-up must run.
 */
export async function provide(
  context: Context,
  { settings, tracked, signal, notes, isForCheck, checkingOut }: Order,
): Promise<boolean> {
  const { agentDir, checkout, checkouts, branch, state } = context;
  const { copies } = state.facts;
  const began = Date.now();
  const isTracked = overlapping(tracked);
  const options = includeOptions(checkouts[0] ?? checkout.root, settings?.isTrusted === true, notes);
  const sources = (await findIncluded(context, options)).filter((entry) => !isTracked(entry));
  const canReuse = fs.existsSync(folderOf(context, "parked")) && copies.setUp?.command === settings?.setup;
  const before = (canReuse && copies.sources) || { paths: [], at: 0 };
  const stale = before.paths.filter((entry) => !sources.includes(entry));
  for (const entry of sources)
    if (!before.paths.includes(entry) || (await sourceChanged(join(checkout.root, entry), before.at)))
      stale.push(entry);

  const isCurrent = canReuse && stale.length === 0;
  if (!canReuse) await dropParked(context);
  for (const entry of stale) await throwAway(agentDir, join(folderOf(context, "parked"), entry));
  // What is set aside comes back only if Git still ignores it, and the checked-out files say that.
  if (state.facts.parked.length > 0) await checkingOut;
  await bringBack(context, "parked");
  const isMissing = (entry: string): boolean =>
    !isThere(join(branch.worktree, entry)) &&
    (!isCurrent || isForCheck || !isThere(join(folderOf(context, "kept"), entry)));
  const paths = outermost([...(canReuse ? copies.paths : []), ...sources]);
  await state.update({ copies: { ...copies, paths } });
  await copyIn(context, sources.filter(isMissing), signal);
  const setUp = isCurrent ? copies.setUp : undefined;
  await state.update({ copies: { paths, at: Date.now(), sources: { paths: sources, at: began }, setUp } });
  if (canReuse && stale.length > 0)
    notes.push(`These changed in the checkout, and were copied again: ${pathList(stale)}`);
  return !!settings?.setup && (!setUp || (isForCheck === true && setUp.isInBase));
}

/** A development server writes to its caches among the packages all the time. */
async function sourceChanged(path: string, time: number): Promise<boolean> {
  const isNewer = ({ mtimeMs, ctimeMs }: fs.Stats): boolean => Math.max(mtimeMs, ctimeMs) > time;
  return anyChanged(await fs.promises.realpath(path), isNewer, /^\.(cache|vite.*|tmp)$/).catch(() => true);
}

export async function runSetUp(
  context: Context,
  { setup: command = "", project, target, timeoutMs }: WorktreeSettings,
  signal: AbortSignal,
  show: (change: Partial<Progress>) => void = () => undefined,
): Promise<void> {
  const [usersRoot = context.checkout.root] = context.checkouts;
  const cwd = join(context.branch.worktree, relative(usersRoot, project ?? usersRoot));
  await fs.promises.mkdir(cwd, { recursive: true });
  show({ activity: `worktree_setup ${command}` });
  const failure = await runCommand({
    command,
    cwd,
    target,
    worktree: placeOf(context),
    timeoutMs,
    timeoutKey: "worktree_timeout_ms",
    signal,
    show: (output) => show({ userCommand: { command, output } }),
  });
  if (failure)
    throw new Error(`worktree_setup (${oneLine(command)}) ${failure.cause}${failure.output && `:\n${failure.output}`}`);
}
