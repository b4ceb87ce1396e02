/** Formats numbers and lists for models and people, and finds the largest size that fits a limit. */

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const [large, small, units] =
    seconds < 3600 ? [seconds / 60, seconds % 60, "ms"] : [seconds / 3600, Math.floor(seconds / 60) % 60, "hm"];
  return `${Math.floor(large)}${units[0]}${String(small).padStart(2, "0")}${units[1]}`;
}

/** In local time, with the date unless that is within a few hours. */
export function timeOfDay(at: number): string {
  const dateStyle = at - Date.now() > 12 * 3_600_000 ? "medium" : undefined;
  return new Date(at).toLocaleString(undefined, { dateStyle, timeStyle: "short" });
}

/** Nothing for a model without a price. */
export function money(cost: number): string {
  return cost > 0 ? `$${cost.toFixed(cost < 0.0095 ? 3 : 2)}` : "";
}

export function tokens(count: number): string {
  if (count < 1000) return String(count);
  return count < 1e6 ? `${(count / 1e3).toFixed(count < 1e4 ? 1 : 0)}k` : `${(count / 1e6).toFixed(1)}M`;
}

export function bytesText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${(bytes / 1000 ** power).toFixed(power > 0 ? 1 : 0)} ${["B", "kB", "MB", "GB"][power]}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Joins the parts that are not empty. */
export function joined(parts: (string | false | undefined)[], separator = " · "): string {
  return parts.filter(Boolean).join(separator);
}

/** Such as `a, b and 3 more`. */
export function firstOf(items: string[], max: number, label = (item: string): string => item): string {
  const first = items
    .slice(0, max)
    .map((item) => label(item))
    .join(", ");
  return items.length > max ? `${first} and ${items.length - max} more` : first;
}

/** The largest number up to `limit` that fits, or 0. */
export function largest(limit: number, fits: (value: number) => boolean): number {
  if (fits(limit)) return limit;
  let [fitting, tooLarge] = [0, limit];
  while (tooLarge - fitting > 1) {
    const middle = Math.floor((fitting + tooLarge) / 2);
    if (fits(middle)) fitting = middle;
    else tooLarge = middle;
  }
  return fitting;
}
