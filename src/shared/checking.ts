/** Words for a key or a value that somebody got wrong. */

export interface Described {
  type?: string;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  items?: Described;
  default?: unknown;
  description?: string;
}

/** What a JSON Schema wants, in words that follow "must be". */
export function expectation({ type, enum: values, minimum, maximum, maxLength, items }: Described): string {
  if (values) return `one of ${values.join(", ")}`;
  if (type === "boolean") return "true or false";
  if (type === "integer") return `a whole number from ${minimum}${maximum ? ` to ${maximum}` : " up"}`;
  if (type === "number") return "a number above 0";
  if (type === "object") return "an object";
  if (type === "array") return `a list, each item ${expectation(items ?? {})}`;
  return maxLength ? `text of at most ${maxLength} characters` : "text";
}

/** A user's value, short enough for a message. */
export function shown(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 60 ? `${text.slice(0, 59)}…` : text;
}

/** A key without its letter case and separators, so that `max_turns`, `Max-Turns` and `maxTurns` are one. */
export function fold(key: string): string {
  return key
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

/** A cache of each key's letter pairs, since the role files of a collection repeat the same keys. */
const PAIRS = new Map<string, Set<string>>();

function pairs(key: string): Set<string> {
  const known = PAIRS.get(key);
  if (known) return known;
  const folded = ` ${fold(key.slice(0, 100))} `;
  const found = new Set(Array.from({ length: folded.length - 1 }, (_, at) => folded.slice(at, at + 2)));
  PAIRS.set(key, found);
  return found;
}

/** The known key that shares the most letter pairs with a typed one, if it shares at least `least` of them. */
export function likelyKey(typed: string, known: string[], least = 0.45): string | undefined {
  const own = pairs(typed);
  const scored = known.map((key) => {
    const other = pairs(key);
    return { key, score: (2 * own.intersection(other).size) / (own.size + other.size) };
  });
  return scored.filter(({ score }) => score >= least).sort((a, b) => b.score - a.score)[0]?.key;
}
