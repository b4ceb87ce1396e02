import { read } from "./files.ts";

export const IDS = "docs/specs/ids.md";

const POINTER = /`(\/[^`#]+|[^`#]+#[^`]+)`/g;
const ROW = /^\|\s*(([A-Z]+\d+)(?:\.\d+)?)\s*\|\s*(fake|real)\s*\|\s*(\S.*?)\s*\|([^|]+)\|\s*$/;
const TABLE_HEAD = /^\|\s*(Clause\s*\||:?-+)/;

/** The pointers in a cell, or none if it holds anything else. */
function pointersIn(cell) {
  if (/[^\s,]/.test(cell.replace(POINTER, ""))) return [];
  return [...cell.matchAll(POINTER)].map(([, text]) => {
    const [path, symbol] = text.split(/#(.*)/);
    return { text, file: path.startsWith("/") ? path.slice(1) : `src/${path}`, symbol };
  });
}

function checkNumbers(clauses, problems) {
  for (const [id, own] of Map.groupBy(clauses, ({ id }) => id)) {
    const expected = own.map((_, at) => (own.length === 1 ? id : `${id}.${at + 1}`));
    const at = own.findIndex(({ name }, at) => name !== expected[at]);
    const rule = own.length === 1 ? "an only clause has no number" : "clauses count from 1 with no gaps";
    if (at >= 0) problems.push(`${own[at].place}: ${own[at].name} must be ${expected[at]}: ${rule}`);
  }
}

/** Every table row of the list is a clause, so that a mistyped one cannot drop out unnoticed. */
export function readClauses(root, problems) {
  const clauses = [];
  let group = "";
  for (const [at, line] of read(root, IDS).split("\n").entries()) {
    if (line.startsWith("## ")) group = line.slice(3);
    if (!line.startsWith("|") || TABLE_HEAD.test(line)) continue;
    const place = `${IDS}:${at + 1}`;
    const [, name, id, proof, requirement, cell = ""] = ROW.exec(line) ?? [];
    const pointers = pointersIn(cell);
    if (pointers.length === 0)
      problems.push(`${place}: a row must read | clause | fake or real | requirement | \`file#symbol\` or \`/file\` |`);
    else if (clauses.some((clause) => clause.name === name)) problems.push(`${place}: ${name} is listed twice`);
    else clauses.push({ name, id, proof, requirement, group, place, pointers });
  }
  checkNumbers(clauses, problems);
  return clauses;
}
