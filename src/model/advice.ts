/** What our messages advise a model to do. The user reads the same messages, and cannot follow that advice. */
import { messageOf } from "./errors.ts";
import { RULES } from "./stop-cause.ts";

const TO_CONTINUE =
  "The user can carry on later with /agents continue, or now with /agents continue all --model MODEL.";

export const ADVICE = {
  raiseCap: "Do the work yourself, or ask the user to raise it.",
  waitOrDoIt: "Wait for a report, or do the work yourself.",
  doItYourself: "Do the work yourself.",
  correctIt: "Correct it and call again.",
  askOrRename: "Continue it with ask_subagent, or pick another name.",
  askWithoutSteer: "Call ask_subagent without isSteer to give it a task.",
  waitOrSteer: "Wait for its report, or steer it with isSteer: true.",
  continueLater: `Do not retry on this model. ${TO_CONTINUE}`,
  leaveToUser: "Leave it to the user.",
};

/** What the user is shown in place of each. */
const FOR_USER = new Map([
  ...Object.values(ADVICE).map((advice): [string, string] => [advice, ""]),
  [ADVICE.raiseCap, "To raise it: /agents settings."],
  [ADVICE.continueLater, TO_CONTINUE],
  [RULES.user.words, "Stopped by you."],
  [RULES.parent.words, "Stopped by its parent."],
]);

/** An error, or the text of one, as the user should read it. */
export function forUser(error: unknown): string {
  return [...FOR_USER]
    .reduce((text, [advice, instead]) => text.replace(advice, instead), messageOf(error))
    .replace(/(?:Ask the user to|The user (?:must|can)) (\w)/g, (_, first: string) => first.toUpperCase())
    .replace(/ask the user to /g, "")
    .trimEnd();
}
