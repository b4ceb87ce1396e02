import { posix } from "node:path";

/** The lowest passing score of a folder, in percent. */
const FLOORS = { "src/tree": 90, "src/store": 90 };

const byFolder = (mutants) => [...Map.groupBy(mutants, ({ file }) => posix.dirname(file))];

/** At most `size` of each folder, evenly spaced. */
export const sampleOf = (mutants, size) =>
  byFolder(mutants).flatMap(([, own]) => own.filter((_, at) => (at * size) % own.length < size));

export function scoresOf(mutants) {
  return byFolder(mutants).map(([folder, own]) => {
    const noticed = own.filter(({ noticedBy }) => noticedBy).length;
    // Rounded down, so that a failing score never prints as the floor.
    const percent = Math.floor((1000 * noticed) / own.length) / 10;
    const unreached = own.filter(({ reached }) => !reached).length;
    return { folder, noticed, total: own.length, unreached, percent, tooLow: percent < (FLOORS[folder] ?? 0) };
  });
}

export const scoreLine = ({ folder, noticed, total, unreached, percent, tooLow }) =>
  `${folder}: ${percent}% (${noticed}/${total} noticed, ${unreached} not reached)${tooLow ? `, under ${FLOORS[folder]}%` : ""}`;

const brief = (code) => code.replace(/\s+/g, " ").replace(/^(.{117}).{4,}/, "$1...");

export const survivorLine = ({ file, line, original, replacement }) =>
  `${file}:${line}  ${brief(original)}  →  ${brief(replacement)}`;

/** What the mutants say about one pointer of one clause. */
export function verdictOn({ name, found, mutants, noticed, fake, real }) {
  if (!found) return { wrong: true, text: `${name}: WRONG, there is no such code` };
  if (mutants.length === 0) return { text: `${name}: nothing to mutate` };
  if (fake.length + real.length === 0) return { text: `${name}: not tried, the clause has no scenario` };
  const text = `${name}: ${noticed.size}/${mutants.length} noticed`;
  return noticed.size > 0 ? { text } : { wrong: true, text: `${text}. WRONG pointer, or wrong scenarios` };
}
