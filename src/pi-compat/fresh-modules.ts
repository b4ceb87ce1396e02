/**
 * Pi evaluates an extension's module once for each directory, so a child would share module state with the root and its
 * siblings, and its shutdown could close their connections. So we import a child's extensions ourselves. We do it with
 * jiti, the loader that Pi ran this very file with, because that one knows where Pi's own packages are. Pinned by the
 * REL02 scenarios.
 */
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import type { InlineExtension, LoadExtensionsResult } from "@earendil-works/pi-coding-agent";
import { piHasChanged } from "./rules.ts";

interface Jiti {
  (id: string): unknown;
  resolve(id: string, options: { try: true }): string | undefined;
  import(id: string, options?: { default?: true }): Promise<unknown>;
  evalModule(
    source: string,
    options: { filename: string; forceTranspile: true; cache: Modules; async?: boolean },
  ): unknown;
}

/** jiti's cache. It puts each module here just before it runs it. */
type Modules = Record<
  string,
  { exports: unknown; require: unknown; loaded: boolean; parent?: { children: unknown[] } }
>;

/** How long an import may keep the root's event loop to itself. */
const SLICE_MS = 15;

const EMPTY_MODULE = fileURLToPath(new URL("empty.cjs", import.meta.url));

function isJiti(loader: unknown): loader is Jiti {
  return typeof loader === "function" && "import" in loader && "evalModule" in loader;
}

const ownLoader: unknown = typeof require === "function" ? require : undefined;

/** Set if `importAfresh` cannot work on this Pi. */
export const sharingWarning: string | undefined = isJiti(ownLoader)
  ? undefined
  : piHasChanged("how it loads extensions", "a subagent's extensions may share their state with its parent's");

/**
 * TypeScript packages write `./x.js` for `./x.ts`. jiti gets there only after some 250 failed lookups, each of which
 * builds an error, and that is four fifths of the time that such a package takes to load.
 */
function sourceOf(id: string, directory: string): string {
  if (!/^\.\.?\/.*\.[cm]?jsx?$/.test(id) || existsSync(resolve(directory, id))) return id;
  const source = resolve(directory, id.replace(/j(sx?)$/, "t$1"));
  return existsSync(source) ? source : id;
}

/** The installed package that a file is in, or "". */
const packageOf = (file: string): string =>
  /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(file.replaceAll("\\", "/"))?.[0] ?? "";

/** The file that `id` names, if it is plain JavaScript of the extension's own. */
function ownScript(loader: Jiti, id: string, entry: string): string | undefined {
  if (!(/^(\.|#|file:)/.test(id) || isAbsolute(id)) || /\.[cm]?tsx?$/.test(id)) return undefined;
  const file = loader.resolve(id.startsWith("file:") ? fileURLToPath(id) : id, { try: true });
  return file && /\.[cm]?js$/.test(file) && packageOf(file) === packageOf(entry) ? file : undefined;
}

/** Undefined for a file that only jiti can run: an ES module, or one with a dynamic import. */
function asCommonJs(source: string, filename: string): ReturnType<typeof compileFunction> | undefined {
  if (/\bimport\s*\(/.test(source)) return undefined;
  try {
    return compileFunction(source, ["exports", "require", "module", "__filename", "__dirname"], { filename });
  } catch {
    return undefined;
  }
}

/**
 * jiti leaves most plain JavaScript to Node, which evaluates a file once for the whole process. So we evaluate such a
 * file into jiti's cache, where its import then finds it.
 */
function evaluateScript(loader: Jiti, filename: string, cache: Modules, isAsync: boolean): unknown {
  const source = readFileSync(filename, "utf8");
  const run = asCommonJs(source, filename);
  if (!run) return loader.evalModule(source, { filename, forceTranspile: true, cache, async: isAsync });
  // jiti would run it in strict mode, which CommonJS need not obey. So jiti only creates the empty module.
  loader.evalModule("", { filename, forceTranspile: true, cache });
  const module = cache[filename];
  return module && run.call(module.exports, module.exports, module.require, module, filename, dirname(filename));
}

/** Evaluates a file and what it imports anew, and resolves to its default export. Its dependencies may stay shared. */
export async function importAfresh(file: string): Promise<unknown> {
  await setImmediate();
  const entry = realpathSync(file);
  let sliceEnds = performance.now() + SLICE_MS;
  const evaluateOwn = (loader: Jiti, id: string, isAsync: boolean): unknown => {
    const script = ownScript(loader, id, entry);
    return script && !cache[script] && evaluateScript(loader, script, cache, isAsync);
  };
  /** jiti looks a package or a file up anew for each file that imports it, which is much of an import's time. */
  const known = new Map<string, unknown>();
  const cache: Modules = new Proxy<Modules>(
    {},
    {
      set(modules, name: string, module: Modules[string]): boolean {
        const loader = module.require;
        if (isJiti(loader)) {
          const load = loader.import;
          loader.import = async (id, options) => {
            if (performance.now() > sliceEnds) {
              await setImmediate();
              sliceEnds = performance.now() + SLICE_MS;
            }
            const source = sourceOf(id, dirname(name));
            const isPackage = /^[@\w][^:]*$/.test(id);
            const key = /^\.\.?\//.test(id) ? resolve(dirname(name), source) : `${dirname(name)} ${id}`;
            if (!options && known.has(key)) return known.get(key);
            await evaluateOwn(loader, source, true);
            const exports = await load(source, options);
            // In a cycle, a file is imported before it has run to its end.
            if (!options && (isPackage || cache[key]?.loaded)) known.set(key, exports);
            return exports;
          };
          module.require = Object.assign((id: string): unknown => {
            evaluateOwn(loader, id, false);
            return loader(id);
          }, loader);
        }
        return Reflect.set(modules, name, module);
      },
    },
  );
  // A module's own `require` imports into the cache that the module is in, so an empty one gives us such a `require`.
  if (isJiti(ownLoader)) ownLoader.evalModule("", { filename: EMPTY_MODULE, forceTranspile: true, cache });
  const { require: loader, parent } = cache[EMPTY_MODULE] ?? {};
  if (!isJiti(loader)) throw new Error(piHasChanged("how it loads extensions", "a subagent cannot load this one"));
  // Remove the empty module from this file's `children`, or all these modules would never be freed.
  parent?.children.pop();
  try {
    return await loader.import(entry, { default: true });
  } finally {
    // Stop pausing: the extension's later imports can overlap, and one could get a module that is half loaded.
    sliceEnds = Number.POSITIVE_INFINITY;
  }
}

// Pi takes an extension that we imported ourselves only as an inline factory. It calls that `<inline:name>` and puts it
// last, so afterwards we give each its file's path and its place back. Pinned by the REL02 scenarios.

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
