import { counted, firstOf, joined } from "../shared/figures.ts";
import { oneLine } from "../shared/text.ts";
import type { Evidence } from "../tree/types.ts";

const MAX_NAMED = 3;

/** One line, for a model or a person. */
export function evidenceText(evidence: Evidence, max = MAX_NAMED): string {
  const { filesChanged, commands, failedCommands, overlaps, verified } = evidence;
  const some = (items: string[]): string => firstOf(items, max, (item) => oneLine(item, 80));
  const lastFailed = failedCommands.at(-1);
  return joined(
    [
      filesChanged.length > 0 ? `changed ${some(filesChanged)}` : "no edit seen",
      commands > 0 ? `ran ${counted(commands, "command")}` : "ran no command",
      lastFailed !== undefined && `last to fail: ${oneLine(lastFailed, 80)}`,
      verified && `\`${oneLine(verified, 80)}\` passed`,
      overlaps.length > 0 &&
        `also changed by a sibling: ${some(overlaps.map(({ file, agent }) => `${file} (${agent})`))}`,
    ],
    "; ",
  );
}
