import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { collect } from "./collect.ts";
import { isFile, read } from "./files.ts";
import { deadLinks } from "./links.ts";
import { lookUp } from "./lookup.ts";
import { asPage, asText, PAGE } from "./render.ts";

const size = ({ entries }) => `${entries.length} IDs with ${entries.flatMap(({ clauses }) => clauses).length} clauses`;

function show(root, wanted) {
  const { problem, remarks, entries } = lookUp(collect(root), wanted);
  if (problem) return { problems: [problem] };
  return { output: [...remarks, ...entries.map(asText)].join("\n\n"), problems: [] };
}

function write(root) {
  const { problems, ...trace } = collect(root);
  writeFileSync(join(root, PAGE), asPage(trace));
  return { output: `Wrote ${PAGE}: ${size(trace)}.`, problems };
}

function check(root) {
  const { problems, ...trace } = collect(root);
  const current = isFile(root, PAGE) && read(root, PAGE) === asPage(trace);
  if (!current) problems.push(`${PAGE} is stale. Run: npm run trace`);
  // A stale page's own dead links would only repeat that.
  problems.push(...deadLinks(root, current ? [] : [PAGE]));
  return { output: problems.length > 0 ? "" : `All ${size(trace)} are traced.`, problems };
}

/** Returns what to print. Any problem means failure. */
export function main(root, [argument, ...rest]) {
  if (argument === undefined) return write(root);
  if (rest.length === 0 && argument === "--check") return check(root);
  if (rest.length === 0 && !argument.startsWith("-")) return show(root, argument);
  return { problems: ["Usage: npm run trace [-- ID | CLAUSE | --check]"] };
}
