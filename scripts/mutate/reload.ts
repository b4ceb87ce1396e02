// Lets a process evaluate the repository's modules afresh, while the libraries, which are slow to load, stay.
import { readFileSync } from "node:fs";
import { registerHooks, stripTypeScriptTypes } from "node:module";
import { pathToFileURL } from "node:url";

const HERE = pathToFileURL(`${process.cwd()}/`).href;
const fileOf = (url) => (url.startsWith(HERE) ? /^[^?]+\.ts(?=\?|$)/.exec(url.slice(HERE.length))?.[0] : undefined);

/** From each TypeScript file that was imported to its JavaScript. */
export const loaded = new Map();
let generation = 0;

/** Node knows a module by its URL, so later imports get a new one. */
export function forgetModules() {
  generation++;
}

registerHooks({
  resolve(specifier, context, next) {
    const found = next(specifier, context);
    return fileOf(found.url) ? { ...found, url: `${found.url}?${generation}` } : found;
  },
  load(url, context, next) {
    const file = fileOf(url);
    if (!file) return next(url, context);
    if (!loaded.has(file)) loaded.set(file, stripTypeScriptTypes(readFileSync(file, "utf8")));
    return { format: "module", source: loaded.get(file), shortCircuit: true };
  },
});
