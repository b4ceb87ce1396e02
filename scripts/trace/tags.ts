import { IDS } from "./ids.ts";

const OTHER_TAGS = [
  "@fake",
  "@real",
  "@extra",
  "@main",
  "@tui",
  "@process",
  "@bun",
  "@newest-pi",
  "@oldest-pi",
  "@changes-prompt",
  "@changes-history",
];

/** An ID's tag and its clauses' tags go together, so that `--tags @E05` runs all that proves E05. */
function mismatches(tags, clauses) {
  const has = (name) => tags.includes(`@${name}`);
  const named = clauses.filter(({ name }) => has(name));
  const vague = clauses.filter(({ id }) => has(id) && !named.some((clause) => clause.id === id));
  return [
    ...named.filter(({ id }) => !has(id)).map(({ id, name }) => `@${name} needs @${id} beside it`),
    ...vague.map(({ id }) => `@${id} needs the tag of one of its clauses, such as @${id}.1`),
  ];
}

export function tagProblems({ tags, scenarios }, clauses) {
  const known = new Set([...OTHER_TAGS, ...clauses.flatMap(({ id, name }) => [`@${id}`, `@${name}`])]);
  const unknown = tags
    .filter(({ name }) => !known.has(name))
    .map(({ name, file, line }) => `${file}:${line}: unknown tag ${name}. An ID or a clause needs a row in ${IDS}`);
  const mismatched = scenarios.flatMap(({ file, line, runs }) =>
    runs.flatMap((run) => mismatches(run, clauses)).map((problem) => `${file}:${line}: ${problem}`),
  );
  return [...unknown, ...new Set(mismatched)];
}
