/** The message that the files in this folder give when Pi has changed an internal that they depend on. */
import { VERSION } from "@earendil-works/pi-coding-agent";

const NEWEST_TESTED = "1.11.0";

/** `what` follows "has changed", and `consequence` follows "so". */
export function piHasChanged(what: string, consequence: string): string {
  return `Pi ${VERSION} has changed ${what}, so ${consequence}. Update pi-subagent-tree, or use Pi ${NEWEST_TESTED}.`;
}
