/** The root's session as it is on disk, which can have entries that this Pi has not loaded. */
import {
  type ExtensionAPI,
  type ExtensionContext,
  type FileEntry,
  parseSessionEntries,
} from "@earendil-works/pi-coding-agent";
import { type Fs, ifMissing } from "../shared/fs.ts";
import { ENTRY } from "../tree/types.ts";

export async function entriesOnDisk(fs: Fs, { sessionManager }: ExtensionContext): Promise<FileEntry[]> {
  const file = sessionManager.getSessionFile();
  return parseSessionEntries((file && (await fs.promises.readFile(file, "utf8").catch(ifMissing))) ?? "");
}

/**
 * To resume the session that is already open, Pi reads its file first and closes the old life afterwards. Mail that
 * was recorded at that close is then in the file, but neither on screen nor in the context. This records it again.
 */
export async function recoverMail(pi: ExtensionAPI, ctx: ExtensionContext, fs: Fs): Promise<void> {
  const loaded = new Set(ctx.sessionManager.getEntries().map(({ id }) => id));
  for (const entry of await entriesOnDisk(fs, ctx)) {
    if (entry.type !== "custom_message" || loaded.has(entry.id)) continue;
    const { customType, content, display, details } = entry;
    if (customType === ENTRY.report || customType === ENTRY.question)
      pi.sendMessage({ customType, content, display, details }, { triggerTurn: false });
  }
}
