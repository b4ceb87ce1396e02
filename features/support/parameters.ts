import { defineParameterType } from "@cucumber/cucumber";

/** `the root`, or a path of names in quotes, such as `"lead > tester"`. */
export const AGENT = 'the root|"[^"]*"';

export const agentOf = (text) => (text === "the root" ? "root" : text.slice(1, -1));

defineParameterType({ name: "agent", regexp: new RegExp(AGENT), transformer: agentOf });
defineParameterType({ name: "json", regexp: /[[{].*[\]}]/, transformer: (text) => JSON.parse(text) });
defineParameterType({
  name: "list",
  regexp: /[\w*]+(?:, [\w*]+)*/,
  transformer: (text) => (text === "nothing" ? [] : text.split(", ")),
});
