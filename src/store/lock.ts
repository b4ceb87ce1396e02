import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { dirname } from "node:path";
import lockfile from "proper-lockfile";
import { SubagentError } from "../model/errors.ts";
import { type Fs, hasCode, ifMissing } from "../shared/fs.ts";
import { storeError } from "./paths.ts";

export interface Lock {
  /** Why it is no longer ours, once that is so. */
  readonly lost: SubagentError | undefined;
  /** Throws if the lock has gone to another window. A holder that stalled learns it here, before it writes. */
  verify(): Promise<void>;
  /** Never rejects, and never removes another owner's lock. */
  release(): Promise<void>;
}

export interface LockHost {
  fs: Fs;
  pid: number;
  isAlive(pid: number): boolean;
  /** By path, this process's own locks: "held", or the way to remove one whose release failed. It outlives a reload. */
  ownLocks: Map<string, "held" | (() => void)>;
}

const STALE_MS = 10_000;

function readOwnerOf(fs: Fs, path: string): Promise<string | undefined> {
  return fs.promises.readFile(`${path}.owner`, "utf8").catch(ifMissing);
}

async function ownerIsDead({ fs, isAlive }: LockHost, path: string): Promise<boolean> {
  const [pid, machine] = (await readOwnerOf(fs, path))?.split(" ") ?? [];
  return machine === hostname() && !isAlive(Number(pid));
}

/** Whether a living window has the lock. */
export async function isHeld(host: LockHost, path: string): Promise<boolean> {
  const stats = await host.fs.promises.lstat(path).catch(ifMissing);
  return stats !== undefined && Date.now() - stats.mtimeMs < STALE_MS && !(await ownerIsDead(host, path));
}

/** Records this Pi as the tree's window, for cleaning: an idle tree has no lock, and its root may be unsaved. */
export function noteWindow({ fs, pid }: LockHost, path: string): void {
  fs.mkdirSync(dirname(path), { mode: 0o700, recursive: true });
  fs.writeFileSync(`${path}.owner`, `${pid} ${hostname()}`, { mode: 0o600 });
}

/** Whether the Pi that `noteWindow` names is another one, and may be alive. */
export async function isOpenElsewhere(host: LockHost, path: string): Promise<boolean> {
  const owner = await readOwnerOf(host.fs, path);
  return owner !== undefined && owner !== `${host.pid} ${hostname()}` && !(await ownerIsDead(host, path));
}

/** Removes a lock left by this process or a dead one, so that the user need not wait for it to go stale. */
async function clearAbandoned(host: LockHost, path: string): Promise<void> {
  const { fs, ownLocks } = host;
  const own = ownLocks.get(path);
  if (own === "held") {
    const cause = "An agent from before this window's reload or switch has not stopped: an extension is holding it.";
    throw new SubagentError("ROOT_SCOPE_IN_USE", `${cause} Try again later, or ask the user to restart Pi.`);
  }
  own?.();
  ownLocks.delete(path);
  if (!(await ownerIsDead(host, path))) return;
  // If several windows find the same dead owner, only one of them wins the unlink.
  await fs.promises
    .unlink(`${path}.owner`)
    .then(() => fs.promises.rmdir(path))
    .catch(ifMissing);
}

/** `fault` is the error that kept the lock from being refreshed, if one did. */
function causeOfLoss(fs: Fs, path: string, fault: Error | undefined): SubagentError {
  if (!fs.existsSync(dirname(path)))
    return new SubagentError("STORE_ERROR", `${dirname(path)} was deleted while in use. Restore it, or use /new.`);
  if (fault && "syscall" in fault && fs.existsSync(path)) return storeError(fault, path);
  const message = "Another window took over this session's agents. Try again when its agents are done.";
  return new SubagentError("ROOT_SCOPE_IN_USE", message);
}

/** Takes the lock directory at `path`. Beside it, `<path>.owner` holds `pid host token`. */
export async function acquireLock(host: LockHost, path: string, onLost: (loss: SubagentError) => void): Promise<Lock> {
  const { fs, ownLocks } = host;
  const ownerFile = `${path}.owner`;
  const owner = `${host.pid} ${hostname()} ${randomUUID()}`;
  let claimed = false;
  let lost: SubagentError | undefined;
  const lose = (fault?: Error): void => {
    if (lost) return;
    lost = causeOfLoss(fs, path, fault);
    onLost(lost);
  };

  await clearAbandoned(host, path);

  // Every write asks this, and a trip through Node's thread pool would take longer than the read.
  const isOurs = (): boolean => fs.existsSync(ownerFile) && fs.readFileSync(ownerFile, "utf8") === owner;

  // proper-lockfile removes the directory on release and at exit without asking whose it now is.
  const remove = (): void => {
    if (claimed && !isOurs()) return;
    fs.rmSync(ownerFile, { force: true });
    fs.rmdirSync(path);
  };
  const guarded = {
    stat: fs.stat,
    utimes: fs.utimes,
    mkdir: (directory: string, done: (error: Error | null) => void) => fs.mkdir(directory, 0o700, done),
    rmdirSync: remove,
    rmdir: (_: string, done: (error?: unknown) => void) =>
      void Promise.resolve()
        .then(remove)
        .then(() => done(), done),
  };

  // proper-lockfile keeps one table of locks by name for the whole process, so each acquisition has its own name.
  const options = { lockfilePath: path, realpath: false, stale: STALE_MS, fs: guarded, onCompromised: lose };
  const unlock = await lockfile.lock(`${path} ${owner}`, options).catch((error: unknown) => {
    if (!hasCode(error, "ELOCKED")) throw error;
    throw new SubagentError(
      "ROOT_SCOPE_IN_USE",
      "Another Pi window is running this session's agents. Try again when they are done.",
    );
  });
  try {
    await fs.promises.writeFile(ownerFile, owner, { mode: 0o600 });
    claimed = true;
    ownLocks.set(path, "held");
  } catch (error) {
    await unlock().catch(() => undefined);
    throw error;
  }

  return {
    get lost() {
      return lost;
    },
    release: () =>
      unlock().then(
        () => void ownLocks.delete(path),
        () => void ownLocks.set(path, remove),
      ),
    async verify() {
      if (!lost && !isOurs()) lose();
      if (lost) throw lost;
    },
  };
}
