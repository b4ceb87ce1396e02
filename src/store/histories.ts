import { join } from "node:path";
import { type FileEntry, parseSessionEntries, SessionManager } from "@earendil-works/pi-coding-agent";
import type { Fs } from "../shared/fs.ts";
import { messageOf, SubagentError } from "../tree/errors.ts";
import type { Identity } from "../tree/types.ts";

/** Writes the header ourselves: Pi would create the file late, readable by all, and an empty one gets another id. */
export async function createHistory(fs: Fs, directory: string, cwd: string): Promise<Identity> {
  const blank = SessionManager.inMemory(cwd);
  const sessionId = blank.getSessionId();
  const sessionFile = join(directory, `${sessionId}.jsonl`);
  try {
    await fs.promises.writeFile(sessionFile, `${JSON.stringify(blank.getHeader())}\n`, {
      mode: 0o600,
      flag: "wx",
      flush: true,
    });
  } catch (error) {
    await fs.promises.unlink(sessionFile).catch(() => undefined);
    throw error;
  }
  return { sessionId, sessionFile };
}

/** Pi's own `open` would start afresh on a missing or empty file, and drop all before a damaged line. */
export async function checkHistory(fs: Fs, { sessionId, sessionFile }: Identity): Promise<string> {
  try {
    if (!(await fs.promises.lstat(sessionFile)).isFile()) throw new Error("it is a symlink or not a file");
    return cwdOf(parseSessionEntries(await fs.promises.readFile(sessionFile, "utf8")), sessionId);
  } catch (error) {
    const remedy = "It was left as it is. Restore the file, or create a new subagent under another name.";
    throw new SubagentError(
      "SESSION_HISTORY_UNAVAILABLE",
      `Cannot use the history ${sessionFile}: ${messageOf(error)}. ${remedy}`,
    );
  }
}

/** A line torn by a crash has no successor and does no harm. Any other lost line breaks the chain of parents. */
function cwdOf([header, ...entries]: FileEntry[], sessionId: string): string {
  if (header?.type !== "session" || typeof header.cwd !== "string") throw new Error("it is empty or has no header");
  if (header.id !== sessionId) throw new Error("it belongs to another session");
  const seen = new Set<string | null>([null]);
  for (const entry of entries) {
    if (entry?.type === "session" || !seen.has(entry?.parentId)) throw new Error("a line is damaged or missing");
    seen.add(entry.id);
  }
  return header.cwd;
}
