/** Hears an `@` at the main prompt from the start, and only then loads what answers it. */
import type { AutocompleteProviderFactory, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Mentions } from "../ui/mention.ts";

/** Resolves to nothing if the session has ended, or if that could not be loaded. */
type Load = () => Promise<Mentions | undefined>;

/** Puts names ahead of Pi's own file suggestions. */
function completion(load: Load): AutocompleteProviderFactory {
  return (pis) => ({
    triggerCharacters: pis.triggerCharacters,
    applyCompletion: (...args) => pis.applyCompletion(...args),
    shouldTriggerFileCompletion: (...args) => pis.shouldTriggerFileCompletion?.(...args) ?? true,
    async getSuggestions(lines, row, column, options) {
      const files = await pis.getSuggestions(lines, row, column, options);
      const prefix = row === 0 ? (lines[0] ?? "").slice(0, column) : "";
      const names = /^@\S*$/.test(prefix) ? (await load())?.complete(prefix) : undefined;
      return names?.length ? { prefix, items: [...names, ...(files?.items ?? [])] } : files;
    },
  });
}

/** This must be our first input hook, so that input meant for an agent is not taken for a steer of the root. */
export function listenForMentions(pi: ExtensionAPI, ctx: ExtensionContext, load: Load): () => void {
  // A headless Pi would exit on having its prompt taken.
  if (!ctx.hasUI) return () => undefined;
  if (ctx.mode === "tui") ctx.ui.addAutocompleteProvider(completion(load));
  return pi.on("input", async ({ text, source, images }) =>
    source === "extension" || !text.startsWith("@") || images?.length ? undefined : (await load())?.send(text),
  );
}
