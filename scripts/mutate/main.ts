import { parseArgs } from "node:util";
import { Failure } from "../exec.js";
import { collect } from "../trace/collect.ts";
import { checkClauses, checkPointers } from "./by-clause.ts";
import { scoreFiles } from "./by-file.ts";
import { clausesNamed, isId, rangesOf } from "./targets.ts";

const USAGE = "Usage: npm run mutate [-- ID... | --pointers [ID...] | [--simulate] [--exact] [--sample N] PATH...]";

function parse(args) {
  const flag = { type: "boolean" };
  const options = { pointers: flag, simulate: flag, exact: flag, sample: { type: "string" } };
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch {
    throw new Failure(USAGE, 2);
  }
}

/** Resolves to whether the tests did well enough. */
export function main(root, args) {
  const { values, positionals: names } = parse(args);
  if (!/^[1-9]\d*$/.test(values.sample ?? "1")) throw new Failure(USAGE, 2);
  if (!values.pointers && !names.some(isId)) {
    const ranges = rangesOf(root, names.length > 0 ? names : ["src"]);
    return scoreFiles(root, ranges, { ...values, onlyLoaded: names.length === 0 });
  }
  if (values.simulate || values.exact || values.sample || !names.every(isId)) throw new Failure(USAGE, 2);
  const clauses = clausesNamed(collect(root), names);
  return values.pointers ? checkPointers(root, clauses) : checkClauses(root, clauses);
}
