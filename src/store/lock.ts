import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import lockfile from "proper-lockfile";
import { type Fs, hasCode, ifMissing } from "../shared/fs.ts";
import { lockLost, SubagentError } from "../tree/errors.ts";

export interface Lock {
  /** Throws if the lock has gone to another window. A holder that stalled learns it here, before it writes. */
  verify(): Promise<void>;
  /** Never rejects, and never removes another owner's lock. */
  release(): Promise<void>;
}

export interface LockHost {
  fs: Fs;
  pid: number;
  isAlive(pid: number): boolean;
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

/** Takes the lock directory at `path`. Beside it, `<path>.owner` holds `pid host token`. */
export async function acquireLock(host: LockHost, path: string, onLost: () => void): Promise<Lock> {
  const { fs } = host;
  const ownerFile = `${path}.owner`;
  const owner = `${host.pid} ${hostname()} ${randomUUID()}`;
  let claimed = false;
  let lost = false;
  const lose = (): void => {
    if (lost) return;
    lost = true;
    onLost();
  };

  // After a crash the user should not have to wait for the lock to go stale. Of several heirs, one wins the unlink.
  if (await ownerIsDead(host, path)) {
    await fs.promises
      .unlink(ownerFile)
      .then(() => fs.promises.rmdir(path))
      .catch(ifMissing);
  }

  // proper-lockfile removes the directory on release and at exit without asking whose it now is.
  const remove = (): void => {
    if (claimed && fs.readFileSync(ownerFile, "utf8") !== owner) return;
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

  // Its table of locks is global by name, so the name is this acquisition's own.
  const options = { lockfilePath: path, realpath: false, stale: STALE_MS, fs: guarded, onCompromised: lose };
  const unlock = await lockfile.lock(`${path} ${owner}`, options).catch((error: unknown) => {
    if (!hasCode(error, "ELOCKED")) throw error;
    throw new SubagentError(
      "ROOT_SCOPE_IN_USE",
      "Another Pi window is running this session's agents. Try again when they are done.",
    );
  });
  const release = (): Promise<void> => unlock().catch(() => undefined);
  try {
    await fs.promises.writeFile(ownerFile, owner, { mode: 0o600 });
    claimed = true;
  } catch (error) {
    await release();
    throw error;
  }

  return {
    release,
    async verify() {
      if (!lost && (await readOwnerOf(fs, path)) !== owner) lose();
      if (lost) throw lockLost();
    },
  };
}
