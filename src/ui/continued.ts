import { firstOf, joined } from "../shared/figures.ts";
import { pathLabel } from "../shared/text.ts";
import type { Continued } from "../tree/continuing.ts";

const MAX_NAMED = 10;

export function named(agents: { path: string[] }[]): string {
  return firstOf([...new Set(agents.map(({ path }) => pathLabel(path)))], MAX_NAMED);
}

/** What a `continue` did, for the user. Empty if it did nothing. */
export function continuedText(done: Continued[]): string {
  const continued = done.filter(({ is }) => is === "continued");
  const reported = done.filter(({ is, path }) => is === "reported" && path.length === 1);
  const refused = done.flatMap((it) => (it.is === "refused" ? it : []));
  const reasons = [...new Set(refused.map(({ reason }) => reason))];
  return joined(
    [
      continued.length > 0 && `Continuing ${named(continued)}.`,
      reported.length > 0 && `Handed over the ${reported.length === 1 ? "report" : "reports"} of ${named(reported)}.`,
      ...reasons.map(
        (why) => `${named(refused.filter(({ reason }) => reason === why))} could not be continued: ${why}`,
      ),
    ],
    " ",
  );
}
