/** An extension reads a dialog that nobody answered as a no, and tells the child's model that the user refused. */
import { quote } from "../tree/errors.ts";
import type { Letter, Link } from "../tree/session-port.ts";
import { asNotice } from "../tree/types.ts";

const MAX_TITLE = 200;

/** Wraps a link's dialogs, so that each unanswered one adds a notice to the end of the conversation. */
export function tellingOfSilence(show: Link["dialog"], record: (letter: Letter) => Promise<void>): Link["dialog"] {
  return async (dialog, signal) => {
    const answer = await show(dialog, signal);
    if (!answer.timedOut && !answer.unattended) return answer;
    const text = [
      `Nobody answered the question ${quote(String(dialog.title).slice(0, MAX_TITLE))}`,
      answer.timedOut ? "in time." : "because the user has left.",
      "That counted as no, but the user did not refuse.",
      "Do not work around it: do what you can without it, and say in your reply what still needs their answer.",
    ].join(" ");
    await record({ customType: "subagent-unanswered", content: asNotice(text), display: true, details: {} }).catch(
      () => undefined,
    );
    return answer;
  };
}
