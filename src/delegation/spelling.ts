/** A key without its letter case and separators, so that `max_turns`, `Max-Turns` and `maxTurns` are one. */
export function fold(key: string): string {
  return key
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

/** Every role file of a collection asks about the same keys. */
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
    return { key, score: (2 * [...own].filter((pair) => other.has(pair)).length) / (own.size + other.size) };
  });
  return scored.filter(({ score }) => score >= least).sort((a, b) => b.score - a.score)[0]?.key;
}
