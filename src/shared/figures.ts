/** Numbers, as models and people are shown them. */

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const [large, small, units] =
    seconds < 3600 ? [seconds / 60, seconds % 60, "ms"] : [seconds / 3600, Math.floor(seconds / 60) % 60, "hm"];
  return `${Math.floor(large)}${units[0]}${String(small).padStart(2, "0")}${units[1]}`;
}

/** Nothing for a model without a price. */
export function money(cost: number): string {
  return cost > 0 ? `$${cost.toFixed(cost < 0.0095 ? 3 : 2)}` : "";
}

export function tokens(count: number): string {
  if (count < 1000) return String(count);
  return count < 1e6 ? `${(count / 1e3).toFixed(count < 1e4 ? 1 : 0)}k` : `${(count / 1e6).toFixed(1)}M`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The parts that are there, in a row. */
export function joined(parts: (string | false | undefined)[], separator = " · "): string {
  return parts.filter(Boolean).join(separator);
}
