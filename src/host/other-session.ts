import { pathLabel } from "../shared/text.ts";
import type { Viewer } from "../tree/ports.ts";
import type { SharedUi } from "../ui/dialogs.ts";
import type { Backend } from "./backend.ts";
import type { TellOfSession } from "./child-events.ts";

/** Shows the user a tree that was kept for another session. Nothing of it reaches this conversation or its model. */
export function viewerFor(
  label: string,
  ui: SharedUi,
  { mount, checkModels }: Backend,
  tellOfSession: TellOfSession,
): Viewer {
  return {
    mount,
    checkModels,
    dialog: (path, dialog, signal) => ui.dialog([label, ...path], dialog, signal),
    announce(event) {
      if (event.is === "notice") ui.notify([label, ...event.path], event.message, event.level);
      else if (event.is === "session") tellOfSession(event);
      else if (event.is === "status") ui.setStatus([label, ...event.path], event.key, event.text);
      else if (event.is === "lock-lost") ui.notify([label], `Its agents were stopped. ${event.message}`, "warning");
      else if (event.is === "finished" && event.task.path.length === 1 && !event.task.isSideChat) {
        const { path, ending } = event.task;
        ui.notify([], `${pathLabel(path)}: ${ending?.outcome}. Its report waits for the session ${label}.`, "info");
      }
    },
  };
}
