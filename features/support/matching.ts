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

/** In `phrase`, `…` stands for any text, and `\n` for a line break. */
export function says(text, phrase) {
  let at = 0;
  return phrase
    .replaceAll("\\n", "\n")
    .split("…")
    .every((part) => {
      const found = text.indexOf(part, at);
      at = found + part.length;
      return found >= 0;
    });
}

export function assertSays(text, phrase) {
  if (!says(text, phrase)) throw new Error(`expected ${JSON.stringify(phrase)} in:\n${text.slice(-4000)}`);
}
