import { type ExtensionAPI, type ExtensionContext, parseSessionEntries } from "@earendil-works/pi-coding-agent";
import { type Fs, ifMissing } from "../shared/fs.ts";
import { ENTRY } from "../tree/types.ts";

/**
 * To resume the session that is already open, Pi reads its file first and closes the old life afterwards. Mail that
 * was recorded at that close is then in the file, but neither on screen nor in the context. This records it again.
 */
export async function recoverMail(pi: ExtensionAPI, ctx: ExtensionContext, fs: Fs): Promise<void> {
  const loaded = new Set(ctx.sessionManager.getEntries().map(({ id }) => id));
  const file = ctx.sessionManager.getSessionFile();
  const onDisk = file && (await fs.promises.readFile(file, "utf8").catch(ifMissing));
  for (const entry of parseSessionEntries(onDisk ?? "")) {
    if (entry.type !== "custom_message" || loaded.has(entry.id)) continue;
    const { customType, content, display, details } = entry;
    if (customType === ENTRY.report || customType === ENTRY.question)
      pi.sendMessage({ customType, content, display, details }, { triggerTurn: false });
  }
}
