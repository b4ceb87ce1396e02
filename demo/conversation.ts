/** The scripts keep no state: they read all they know from the conversation that Pi sends. */

/** What has arrived since the model last spoke. */
export const unanswered = (messages) => messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);

export const textsOf = (messages, role) => messages.filter((message) => message.role === role).map(({ text }) => text);

/** Every result of one tool. Pi sends results in the order of the calls. */
export function resultsOf(messages, tool) {
  const called = messages.flatMap(({ calls }) => calls ?? []);
  return textsOf(messages, "tool").filter((_, index) => called[index] === tool);
}

export const call = (name, args) => ({ name, args });
