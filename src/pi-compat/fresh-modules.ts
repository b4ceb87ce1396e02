/**
 * Pi evaluates an extension's module once for each directory, so a child would share module state with the root and its
 * siblings, and its shutdown could close their connections. So we import a child's extensions ourselves. We do it with
 * jiti, the loader that Pi ran this very file with, because that one knows where Pi's own packages are. Pinned by the
 * REL02 scenarios.
 */
import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { piHasChanged } from "./version.ts";

interface Jiti {
  import(id: string, options?: { default?: true }): Promise<unknown>;
  evalModule(source: string, options: { filename: string; forceTranspile: true; cache: Modules }): unknown;
}

/** jiti's cache. It puts each module here just before it runs it. */
type Modules = Record<string, { require: unknown; parent?: { children: unknown[] } }>;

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

/**
 * Evaluates a file and what it imports anew, and resolves to its default export. jiti leaves most plain JavaScript to
 * Node, which evaluates a file once for the whole process.
 */
export async function importAfresh(file: string): Promise<unknown> {
  await setImmediate();
  let sliceEnds = performance.now() + SLICE_MS;
  const cache = new Proxy<Modules>(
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
            return load(sourceOf(id, dirname(name)), options);
          };
        }
        return Reflect.set(modules, name, module);
      },
    },
  );
  // A module's own `require` imports into the cache that the module is in, so an empty one gives us such a `require`.
  if (isJiti(ownLoader)) ownLoader.evalModule("", { filename: EMPTY_MODULE, forceTranspile: true, cache });
  const { require: loader, parent } = cache[EMPTY_MODULE] ?? {};
  if (!isJiti(loader)) throw new Error(piHasChanged("how it loads extensions", "a subagent cannot load this one"));
  // As one of this file's children, it would keep all of these modules for ever.
  parent?.children.pop();
  try {
    return await loader.import(realpathSync(file), { default: true });
  } finally {
    // The extension's later imports can overlap. If one of them paused, the other could get a module half made.
    sliceEnds = Number.POSITIVE_INFINITY;
  }
}
