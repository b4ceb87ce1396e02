/**
 * Pi takes an extension that we imported ourselves only as an inline factory. It calls that `<inline:name>` and puts it
 * last, so afterwards we give each its file's path and its place back. Pinned by the REL02 scenarios.
 */
import type { InlineExtension, LoadExtensionsResult } from "@earendil-works/pi-coding-agent";

export function inlineExtension(file: string, load: (file: string) => Promise<unknown>): InlineExtension {
  return {
    name: file,
    async factory(pi) {
      const factory = await load(file);
      if (typeof factory !== "function") throw new Error("It does not export a valid factory function.");
      await factory(pi);
    },
  };
}

/** Puts each file's path in place of its inline name. */
export function withPaths(text: string, files: string[]): string {
  return files.reduce((named, file) => named.replaceAll(`<inline:${file}>`, () => file), text);
}

/** `paths` are those of the files and the built-in extensions, in the order that their hooks are to run in. */
export function restorePaths(loaded: LoadExtensionsResult, paths: string[]): LoadExtensionsResult {
  const { extensions, errors, runtime } = loaded;
  for (const extension of extensions) {
    extension.path = withPaths(extension.path, paths);
    extension.resolvedPath = withPaths(extension.resolvedPath, paths);
  }
  // Only the extension that a server is registered under may change or remove it.
  for (const server of runtime.mcpServers.list())
    runtime.mcpServers.register({ ...server, extensionPath: withPaths(server.extensionPath, paths) });
  const place = (path: string): number => (paths.includes(path) ? paths.indexOf(path) : paths.length);
  return {
    ...loaded,
    extensions: extensions.toSorted((a, b) => place(a.path) - place(b.path)),
    errors: errors.map(({ path, error }) => ({ path: withPaths(path, paths), error: withPaths(error, paths) })),
  };
}
