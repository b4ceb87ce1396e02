import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { collect } from "./collect.ts";
import { isFile, read } from "./files.ts";
import { IDS } from "./ids.ts";
import { deadLinks } from "./links.ts";
import { asPage, asText, PAGE } from "./render.ts";

function show(root, wanted) {
  const entry = collect(root).entries.find(({ id }) => id === wanted.toUpperCase());
  if (!entry) return { problems: [`There is no ID "${wanted}". ${IDS} lists them all.`] };
  return { output: asText(entry), problems: [] };
}

function write(root) {
  const { entries, problems } = collect(root);
  writeFileSync(join(root, PAGE), asPage(entries));
  return { output: `Wrote ${PAGE}: ${entries.length} IDs.`, problems };
}

function check(root) {
  const { entries, problems } = collect(root);
  const current = isFile(root, PAGE) && read(root, PAGE) === asPage(entries);
  if (!current) problems.push(`${PAGE} is stale. Run: npm run trace`);
  // A stale page's own dead links would only repeat that.
  problems.push(...deadLinks(root, current ? [] : [PAGE]));
  return { output: problems.length > 0 ? "" : `All ${entries.length} IDs are traced.`, problems };
}

/** Returns what to print. Any problem means failure. */
export function main(root, [argument, ...rest]) {
  if (argument === undefined) return write(root);
  if (rest.length === 0 && argument === "--check") return check(root);
  if (rest.length === 0 && !argument.startsWith("-")) return show(root, argument);
  return { problems: ["Usage: npm run trace [-- ID | --check]"] };
}
