import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import type { Identity } from "../model/agent.ts";
import { messageOf, SubagentError } from "../model/errors.ts";
import { type Fs, ifMissing } from "../shared/fs.ts";

export function storeError(error: unknown, path: string): SubagentError {
  if (error instanceof SubagentError) return error;
  const remedy = "Check the disk's free space and the folder's permissions, then try again.";
  return new SubagentError("STORE_ERROR", `Cannot use ${path}: ${messageOf(error)}. ${remedy}`);
}

/** Files are named after identities, so an agent's name never forms a path. */
export function sessionKey({ sessionId, sessionFile }: Identity): string {
  return createHash("sha256")
    .update(`${sessionId}\0${resolve(sessionFile)}`)
    .digest("hex")
    .slice(0, 32);
}

export const storePath = (agentDir: string, ...parts: string[]): string => join(agentDir, "subagents", ...parts);

export const parentFilePath = (agentDir: string, owner: Identity): string =>
  storePath(agentDir, "sessions", `${sessionKey(owner)}.json`);

export const lockPath = (agentDir: string, root: Identity): string => storePath(agentDir, "locks", sessionKey(root));

/** Like a lock's path, it has an `.owner` beside it: the last Pi that worked on the tree. */
export const windowPath = (agentDir: string, root: Identity): string =>
  storePath(agentDir, "windows", sessionKey(root));

/** Makes `<agentDir>/subagents/<name>`. The agent directory may be a symlink; nothing below it may. */
export async function privateDirectory(fs: Fs, agentDir: string, name: string): Promise<string> {
  let path = agentDir;
  for (const part of ["subagents", name]) {
    path = join(path, part);
    const stats = await fs.promises.lstat(path).catch(ifMissing);
    if (!stats) await fs.promises.mkdir(path, { mode: 0o700, recursive: true });
    else if (!stats.isDirectory()) {
      throw new SubagentError(
        "STORE_ERROR",
        `${path} is a symlink or not a directory. Replace it with a real directory.`,
      );
    }
  }
  return path;
}
