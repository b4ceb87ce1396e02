/** Symlinks, or a disk that ignores case, give one session several paths. All must lead to one tree and one lock. */
import { basename, dirname, join } from "node:path";
import { type Fs, ifMissing, isSamePath } from "../shared/fs.ts";
import type { Identity } from "../tree/types.ts";
import { parentFilePath, rootNamedIn } from "./parent-file.ts";
import { storePath } from "./paths.ts";

/** A session with neither has never delegated, which spares it the search. */
const SIGNS_OF_AGENTS = ['"customType":"subagent-', '"toolName":"subagent"'];

export function realPathOf(fs: Fs, file: string): string {
  if (fs.existsSync(file)) return fs.realpathSync(file);
  return fs.existsSync(dirname(file)) ? join(fs.realpathSync(dirname(file)), basename(file)) : file;
}

/**
 * Looks through the whole store for a tree under another path: one in another case, or one with a symlink in it, which
 * earlier versions stored as it was given.
 */
async function findOlder(fs: Fs, agentDir: string, real: Identity): Promise<Identity | undefined> {
  const session = await fs.promises.readFile(real.sessionFile).catch(ifMissing);
  const directory = storePath(agentDir, "sessions");
  if (!SIGNS_OF_AGENTS.some((sign) => session?.includes(sign)) || !fs.existsSync(directory)) return undefined;
  for (const name of fs.readdirSync(directory).filter((file) => file.endsWith(".json"))) {
    const root = rootNamedIn(await fs.promises.readFile(join(directory, name), "utf8").catch(() => ""));
    if (root?.sessionId !== real.sessionId) continue;
    if (isSamePath(fs, realPathOf(fs, root.sessionFile), real.sessionFile)) return root;
  }
  return undefined;
}

/** The identity that a root's tree is stored under, or will be. A new tree goes under the session's real path. */
export async function identifyRoot(fs: Fs, agentDir: string, given: Identity): Promise<Identity> {
  const real = { ...given, sessionFile: realPathOf(fs, given.sessionFile) };
  const stored = [given, real].find((identity) => fs.existsSync(parentFilePath(agentDir, identity)));
  return stored ?? (await findOlder(fs, agentDir, real)) ?? real;
}
