/**
 * A hard bound on laying out text that we did not write. Pi's Markdown overflows the stack on deep nesting, and it, the
 * highlighter and word wrapping each take minutes over some texts. No list of patterns would catch them all.
 */
import { type Component, Text } from "@earendil-works/pi-tui";
import { ranOutOfTime, runFor } from "../shared/async.ts";
import { inert } from "../shared/text.ts";

/** Laying out more would hold up the keyboard. */
export const MAX_CHARACTERS = 200_000;
export const CUT_NOTE = "… (the rest is in its history)";
/** Little enough to wrap quickly, whatever it holds. */
export const FEW_CHARACTERS = 2_000;

const BUDGET_MS = 1_000;
const MAX_WAIT_MS = 5_000;
/** Pi goes over the lines again for every frame, where no bound applies. */
const MAX_LINES = 20_000;
const MAX_LINE_LENGTH = 10_000;
const MAX_VERDICTS = 100;

interface Drawing {
  /** What to show if `formatted` fails. */
  text: string;
  formatted(): Component;
  plain?(text: string): Component;
  /** The same object for each version of a text that is still growing, so that only one of them runs out of time. */
  stream?: object;
}

/** How many layouts to skip for each text or stream that has failed. Kept here, since components are rebuilt. */
const verdicts = new Map<string | object, number>();

/** Undefined if the layout throws or times out. A timeout on a busy machine gets one longer try. */
function attempt(layOut: () => readonly string[], timeout = BUDGET_MS): readonly string[] | undefined {
  const before = process.cpuUsage();
  try {
    return runFor(timeout, layOut);
  } catch (error) {
    const { user, system } = process.cpuUsage(before);
    const share = (user + system) / 1_000 / timeout;
    const starved = ranOutOfTime(error) && share < 0.75;
    if (!starved || timeout > BUDGET_MS) return undefined;
    return attempt(layOut, Math.ceil(Math.min(BUDGET_MS / share, MAX_WAIT_MS)));
  }
}

function remember(key: string | object, skip: number): void {
  verdicts.set(key, skip);
  const [oldest] = verdicts.keys();
  if (oldest !== undefined && verdicts.size > MAX_VERDICTS) verdicts.delete(oldest);
}

/** Inert, and cut if it is too long to lay out. */
export function tame(text: string, limit = MAX_CHARACTERS): string {
  return inert(text.length > limit ? `${text.slice(0, limit)}\n${CUT_NOTE}` : text);
}

/** A component that neither throws nor takes long: formatted if it can be, else plain, else the start of the text. */
export function bounded({ text, formatted, plain = (shown) => new Text(shown, 0, 0), stream }: Drawing): Component {
  const start = (limit: number): Component => plain(tame(text, limit));
  const layouts = [formatted, () => start(MAX_CHARACTERS), () => start(FEW_CHARACTERS)];
  const key = stream ?? text;
  let drawn: { width: number; lines: readonly string[] } | undefined;

  function draw(width: number): readonly string[] {
    for (const [at, build] of layouts.entries()) {
      if (at < (verdicts.get(key) ?? 0)) continue;
      const lines = attempt(() => build().render(width));
      if (lines?.every((line) => line.length <= MAX_LINE_LENGTH)) {
        if (lines.length <= MAX_LINES) return lines;
        return [...lines.slice(0, MAX_LINES), ...plain(CUT_NOTE).render(width)];
      }
      // An empty text is not what failed, and the last layout is always worth a try.
      if (key && at < layouts.length - 1) remember(key, at + 1);
    }
    return [];
  }

  return {
    invalidate() {
      drawn = undefined;
    },
    render(width) {
      if (drawn?.width !== width) drawn = { width, lines: draw(width) };
      return drawn.lines;
    },
  };
}
