// What became of the IDs that the source specifications gave, for a reader who still has one in hand.
import { isFile, read } from "./files.ts";
import { IDS } from "./ids.ts";

export const SOURCES = "docs/specs/sources.md";

const HEAD = /^\|\s*ID\s*\|\s*Became\s*\|\s*What changed\s*\|/;
const ROW = /^\|\s*([A-Z]+\d+)\s*\|\s*([A-Z]+\d+|retired|reversed|changed)\s*\|\s*(\S.*?)\s*\|\s*$/;

export const isRename = ({ became }) => /\d/.test(became);

function conflict({ id, became }, ids) {
  if (isRename({ became })) return !ids.has(became) && `${id} became ${became}, which is not in ${IDS}`;
  if (became === "retired") return ids.has(id) && `${id} is retired, but is still in ${IDS}`;
  return !ids.has(id) && `${id} is ${became}, but is not in ${IDS}`;
}

/** The rows of the table of changes, checked against the set of today's `ids`. */
export function readChanges(root, ids, problems) {
  const lines = isFile(root, SOURCES) ? read(root, SOURCES).split("\n") : [];
  const head = lines.findIndex((line) => HEAD.test(line));
  const changes = [];
  for (let at = head + 2; head >= 0 && lines[at]?.startsWith("|"); at++) {
    const [, id, became, why] = ROW.exec(lines[at]) ?? [];
    const problem = id
      ? conflict({ id, became }, ids)
      : "a row must read | ID | another ID, retired, reversed or changed | what changed |";
    if (problem) problems.push(`${SOURCES}:${at + 1}: ${problem}`);
    if (id) changes.push({ id, became, why });
  }
  return changes;
}

/** What to tell a reader of `wanted`, which may or may not be `listed` today. */
export function remarksOn(wanted, changes, listed) {
  return changes.flatMap(({ id, became, why }) => {
    if (became === wanted) return `${wanted} was called ${id}. ${why}`;
    if (id !== wanted) return [];
    if (!isRename({ became })) return `${id} was ${became}. ${why}`;
    return `${listed ? "An older " : ""}${id} was renamed to ${became}. ${why}`;
  });
}
