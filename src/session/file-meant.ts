/**
 * Which file a call to `edit` or `write` is about. Pi's reading of a path differs by version and platform, so we run
 * its own tool, with file operations that only note the path.
 */
import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { createEditTool, createWriteTool } from "@earendil-works/pi-coding-agent";

const MAX_LINKS = 40;

/** The path with every link followed, even if its end does not exist yet. */
export function realPath(path: string, links = 0): string {
  if (fs.existsSync(path)) return fs.realpathSync.native(path);
  if (dirname(path) === path) return path;
  const real = join(realPath(dirname(path), links), basename(path));
  const isLink = links < MAX_LINKS && fs.lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? realPath(resolve(dirname(real), fs.readlinkSync(real)), links + 1) : real;
}

/** Resolves to its real path. Rejects if the path cannot be followed. */
export async function fileMeant(tool: string, path: string, cwd: string): Promise<string> {
  let meant: string | undefined;
  const note = async (file: string): Promise<never> => {
    meant = file;
    throw new Error("Only the path was wanted.");
  };
  const nothing = async (): Promise<void> => {};
  // `edit` tries several spellings for one that exists. If none does, the first is the one that was meant.
  const access = async (file: string): Promise<void> => {
    meant ??= file;
    await fs.promises.lstat(file);
  };
  const run =
    tool === "edit"
      ? createEditTool(cwd, { operations: { access, readFile: note, writeFile: nothing } }).execute("", {
          path,
          edits: [{ oldText: "a", newText: "b" }],
        })
      : createWriteTool(cwd, { operations: { mkdir: nothing, writeFile: note } }).execute("", { path, content: "" });
  const error: unknown = await run.catch((cause: unknown) => cause);
  if (meant === undefined) throw error;
  return realPath(meant);
}
