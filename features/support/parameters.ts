import { defineParameterType } from "@cucumber/cucumber";
import { repeated } from "./matching.ts";

/** `the root`, Pi's compaction model, or a path of names in quotes, such as `"lead > tester"`. */
export const AGENT = 'the root|the summarizer|"[^"]*"';

export const agentOf = (text) => (text.startsWith("the ") ? text.slice(4) : text.slice(1, -1));

/** From `"a", "b" and "c"`. */
export const namesIn = (text) => text.match(/"[^"]*"/g).map(agentOf);

export const below = (parent, name) => (parent === "root" ? name : `${parent} > ${name}`);

/** Text in double quotes, with JSON's escapes. */
export const TEXT = String.raw`"(?:[^"\\]|\\.)*"`;

export const textsIn = (text) => (repeated(text).match(new RegExp(TEXT, "g")) ?? []).map((it) => JSON.parse(it));

const VALUE = String.raw`${TEXT}|-?[\d.]+|true|false|absent|(?:listing|a list of) (?:nothing|${TEXT}(?:, ${TEXT})*)`;
const FIELD = String.raw`[\w.]+ (?:to )?(?:${VALUE})`;

/** Such as `name "a", usage.cost 0.01, branch absent and tools listing "read", "ls"`. Anything deeper is JSON. */
export const FIELDS = String.raw`[[{].*[\]}]|${FIELD}(?:(?:, | and )${FIELD})*`;

export function fieldsIn(text) {
  if (!text) return {};
  if (/^[[{]/.test(text)) return JSON.parse(repeated(text));
  const fields = {};
  for (const [, path, value] of repeated(text).matchAll(new RegExp(String.raw`([\w.]+) (?:to )?(${VALUE})`, "g"))) {
    const keys = path.split(".");
    const holder = keys.slice(0, -1).reduce((above, key) => (above[key] ??= {}), fields);
    holder[keys.at(-1)] = /^(listing|a list)/.test(value)
      ? textsIn(value)
      : value === "absent"
        ? null
        : JSON.parse(value);
  }
  return fields;
}

defineParameterType({ name: "agent", regexp: new RegExp(AGENT), transformer: agentOf });
defineParameterType({
  name: "owner",
  regexp: /the user|the project "[^"]*"/,
  transformer: (text) => ({ project: text.split('"')[1] }),
});
defineParameterType({ name: "fields", regexp: new RegExp(FIELDS), transformer: fieldsIn });
defineParameterType({
  name: "names",
  regexp: new RegExp(`nothing|${TEXT}(?:(?:, | and )${TEXT})*`),
  transformer: textsIn,
});
defineParameterType({
  name: "list",
  regexp: /[\w*]+(?:, [\w*]+)*/,
  transformer: (text) => (text === "nothing" ? [] : text.split(", ")),
});

/**
 * A parameter that names something to look at, such as `the system prompt of "a"`. `readers` maps each phrase to
 * `(world, name, word)`, where NAME in the phrase is an agent or a quoted path, and WORD is one word. The step gets a
 * function that reads it.
 */
export function defineSubject(name, readers) {
  const pattern = (phrase) => phrase.replace("NAME", `(?:${AGENT})`).replace("WORD", "\\w+");
  defineParameterType({
    name,
    regexp: new RegExp(Object.keys(readers).map(pattern).join("|")),
    transformer(text) {
      for (const [phrase, read] of Object.entries(readers)) {
        const named = phrase.replace("NAME", `(?<name>${AGENT})`).replace("WORD", "(?<word>\\w+)");
        const match = new RegExp(`^${named}$`).exec(text);
        if (match) return () => read(this, match.groups?.name && agentOf(match.groups.name), match.groups?.word);
      }
    },
  });
}
