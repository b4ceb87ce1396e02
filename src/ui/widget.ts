import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../tools/text.ts";
import type { RootScope } from "../tree/scope.ts";
import { activeViews } from "../tree/view.ts";

const MAX_LINES = 10;

/** Shows one line per active agent below the editor. Returns the function that removes it. */
export function showWidget(ui: ExtensionUIContext, scope: RootScope): () => void {
  let shown = "";
  const draw = (lines: string[]): void => {
    if (lines.join("\n") === shown) return;
    shown = lines.join("\n");
    ui.setWidget("subagents", lines.length > 0 ? lines : undefined, { placement: "belowEditor" });
  };
  const unsubscribe = scope.changes.subscribe(() => {
    const lines = activeViews(scope).map(
      ({ path, turns, activity }) =>
        `${"  ".repeat(path.length - 1)}${oneLine(path.at(-1) ?? "", 40)}[${turns}] ${oneLine(activity)}`,
    );
    const kept = MAX_LINES - 1;
    draw(lines.length > MAX_LINES ? [...lines.slice(0, kept), `… and ${lines.length - kept} more`] : lines);
  });
  return () => {
    unsubscribe();
    draw([]);
  };
}
