import assert from "node:assert/strict";

/** `actual`, reduced to the keys that `expected` mentions. Lists keep their whole length. */
function reduced(actual, expected) {
  if (typeof actual !== "object" || typeof expected !== "object" || !actual || !expected) return actual;
  if (Array.isArray(actual)) return actual.map((item, at) => reduced(item, expected[at]));
  return Object.fromEntries(Object.keys(expected).map((key) => [key, reduced(actual[key] ?? null, expected[key])]));
}

/** In `expected`, null stands for an absent key. */
export function assertIncludes(actual, expected) {
  assert.deepEqual(reduced(actual, expected), expected);
}

/** `{300 × ab}` stands for that many copies of `ab`. */
export function repeated(text) {
  return text.replace(/\{(\d+) × ([^}]*)\}/g, (_, count, part) => part.repeat(count));
}

/** A scenario's text as it is meant: `\n` is a line break, and `\t` a tab. */
export function meant(text) {
  return repeated(text.replaceAll("\\n", "\n").replaceAll("\\t", "\t"));
}

/** In `phrase`, `…` stands for any text. */
export function says(text, phrase) {
  let at = 0;
  return meant(phrase)
    .split("…")
    .every((part) => {
      const found = text.indexOf(part, at);
      at = found + part.length;
      return found >= 0;
    });
}

export function assertSays(text, phrase) {
  if (!says(text, phrase)) assert.fail(`expected ${JSON.stringify(phrase)} in:\n${text.slice(-4000)}`);
}
