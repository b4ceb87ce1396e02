import { isRename, remarksOn } from "./changes.ts";
import { IDS } from "./ids.ts";

/**
 * Finds an ID or a clause, in any letter case. Returns `entries`, cut down to the clause if one was asked for, or a
 * `problem`. For an ID that is gone, `remarks` say what became of it, and `entries` are its successors.
 */
export function lookUp({ entries, changes }, typed) {
  const name = typed.toUpperCase();
  const [id] = name.split(".");
  const entry = entries.find((entry) => entry.id === id);
  if (entry) {
    const clauses = entry.clauses.filter((clause) => name === id || clause.name === name);
    if (clauses.length > 0) return { remarks: [], entries: [{ ...entry, clauses }] };
    return { problem: `There is no clause "${typed}". ${id} has ${entry.clauses.map(({ name }) => name).join(", ")}.` };
  }
  const remarks = remarksOn(id, changes, false);
  if (remarks.length === 0) return { problem: `There is no ID "${typed}". ${IDS} lists them all.` };
  const successors = changes.filter((change) => change.id === id && isRename(change)).map(({ became }) => became);
  return { remarks, entries: entries.filter((entry) => successors.includes(entry.id)) };
}
