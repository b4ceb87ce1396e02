/**
 * A session that was closed with tasks or reports outstanding has a file in `subagents/away/`. Whoever removes it takes
 * the tree back, so of two windows only one does. A detached Pi works only while its file is there, so nobody has to
 * signal a process id that may have gone to another program.
 */
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import type { Identity } from "../model/agent.ts";
import { type Fs, ifMissing, replaceFile } from "../shared/fs.ts";
import { identifyRoot } from "./inventory.ts";
import { privateDirectory, sessionKey, storeError, storePath } from "./paths.ts";

const Content = Type.Object({
  /** Tells this absence from the next one. */
  token: Type.String(),
  /** The root's children that go on in a detached Pi. */
  detached: Type.Array(Type.String()),
  /** Another window wants the detached Pi to stop. */
  isStopped: Type.Optional(Type.Boolean()),
});

export interface Absence extends Static<typeof Content> {
  file: string;
  /** Where the detached Pi says what it did. */
  log: string;
}

const folderIn = (agentDir: string): string => storePath(agentDir, "away");

async function pathsOf(fs: Fs, agentDir: string, root: Identity): Promise<Pick<Absence, "file" | "log">> {
  const stem = join(folderIn(agentDir), sessionKey(await identifyRoot(fs, agentDir, root)));
  return { file: `${stem}.json`, log: `${stem}.log` };
}

/** A file that a crash cut short still says that reports are due. */
function parse(text: string): Static<typeof Content> {
  try {
    return Value.Parse(Content, JSON.parse(text));
  } catch {
    return { token: "", detached: [] };
  }
}

export async function recordAbsence(fs: Fs, agentDir: string, root: Identity, detached: string[]): Promise<Absence> {
  const paths = await pathsOf(fs, agentDir, root);
  const content = { token: randomUUID(), detached };
  try {
    await privateDirectory(fs, agentDir, "away");
    await fs.promises.writeFile(paths.file, JSON.stringify(content), { mode: 0o600, flush: true });
  } catch (error) {
    await fs.promises.unlink(paths.file).catch(() => undefined);
    throw storeError(error, paths.file);
  }
  return { ...content, ...paths };
}

/** Rejects if the file exists: it already means that reports are due, and a detached Pi may depend on its token. */
export async function recordDueReports(fs: Fs, agentDir: string, root: Identity): Promise<void> {
  const { file } = await pathsOf(fs, agentDir, root);
  await privateDirectory(fs, agentDir, "away");
  const content = JSON.stringify({ token: randomUUID(), detached: [] });
  await fs.promises.writeFile(file, content, { mode: 0o600, flush: true, flag: "wx" });
}

export async function findAbsence(fs: Fs, agentDir: string, root: Identity): Promise<Absence | undefined> {
  if (!fs.existsSync(folderIn(agentDir))) return undefined;
  const paths = await pathsOf(fs, agentDir, root);
  const text = await fs.promises.readFile(paths.file, "utf8").catch(ifMissing);
  return text === undefined ? undefined : { ...parse(text), ...paths };
}

/** Resolves false if another window was first. */
export async function endAbsence(fs: Fs, { file }: Absence): Promise<boolean> {
  return (await fs.promises.unlink(file).then(() => true, ifMissing)) ?? false;
}

/** Tells the session's detached Pi to stop. The file stays, so that the reports are still due. */
export async function stopDetached(fs: Fs, agentDir: string, root: Identity): Promise<void> {
  const { file, token, detached } = (await findAbsence(fs, agentDir, root)) ?? {};
  if (file) await replaceFile(fs, file, JSON.stringify({ token, detached, isStopped: true }));
}

/**
 * Calls `onEnd` once a window wants the tree back or wants it stopped, perhaps at once. Returns the function that stops
 * watching.
 */
export function watchAbsence(
  fs: Fs,
  agentDir: string,
  { file, token }: Absence,
  onEnd: (how: "resumed" | "stopped") => void,
): () => void {
  const check = (): void => {
    try {
      const now = parse(fs.readFileSync(file, "utf8"));
      if (now.token !== token) onEnd("resumed");
      else if (now.isStopped) onEnd("stopped");
    } catch {
      // The file has gone.
      onEnd("resumed");
    }
  };
  const watcher = fs.watch(folderIn(agentDir), check).on("error", check);
  check();
  return () => watcher.close();
}
