import { read } from "./files.ts";

export const IDS = "docs/specs/ids.md";

const ROW = /^\|\s*([A-Z]+\d+)\s*\|\s*(fake|real)\s*\|\s*(\S.*?)\s*\|\s*((?:`[^`#]+#[^`]+`[\s,]*)+)\|\s*$/;
const TABLE_HEAD = /^\|\s*(ID\s*\||:?-+)/;

/** Every table row of the list is an ID, so that a mistyped one cannot drop out unnoticed. */
export function readIds(root, problems) {
  const rows = new Map();
  let group = "";
  for (const [at, line] of read(root, IDS).split("\n").entries()) {
    if (line.startsWith("## ")) group = line.slice(3);
    if (!line.startsWith("|") || TABLE_HEAD.test(line)) continue;
    const place = `${IDS}:${at + 1}`;
    const [, id, proof, requirement, cell] = ROW.exec(line) ?? [];
    if (!id) problems.push(`${place}: a row must read | ID | fake or real | requirement | \`file#symbol\` |`);
    else if (rows.has(id)) problems.push(`${place}: ${id} is listed twice`);
    else {
      const sources = [...cell.matchAll(/`([^`#]+)#([^`]+)`/g)].map(([, file, name]) => ({
        file: `src/${file}`,
        name,
      }));
      rows.set(id, { id, proof, requirement, group, place, sources });
    }
  }
  return [...rows.values()];
}
