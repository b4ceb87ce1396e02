/** Judges the requests that a scripted model was sent, as their provider and its cache would. */
import { hasTwins, signatureOf } from "./common.ts";
import { FORMATS } from "./formats.ts";

const SUMMARY = "The conversation history before this point was compacted";

const itemsOf = ({ api, body }) => FORMATS[api].items(body);

function brokenRules(request) {
  const { rules, schemaRules, signed } = FORMATS[request.api];
  const items = itemsOf(request);
  const names = request.tools.map(({ name }) => name);
  const broken = Object.keys(rules).filter((rule) => rules[rule](request.body));
  for (const [rule, isBroken] of Object.entries(schemaRules))
    if (request.tools.some(({ parameters }) => parameters && isBroken(parameters))) broken.push(rule);
  if (hasTwins(names) || names.some((name) => !/^[\w-]{1,64}$/.test(name)))
    broken.push("tool names must be unique and plain");
  if (signed(items).some(({ signature, at }) => signature !== signatureOf(request, items.slice(0, at))))
    broken.push("signed thinking needs the prompt, tools and messages that it was made under");
  return broken;
}

/** Where two values part, or nothing if they are the same. */
function difference(part, before, now) {
  const [one, other] = [JSON.stringify(before), JSON.stringify(now)];
  if (one === other) return [];
  let at = 0;
  while (one[at] === other[at]) at++;
  const near = (text) => text.slice(Math.max(at - 40, 0), at + 100);
  return [`the cached ${part} changed from …${near(one)}… to …${near(other)}…`];
}

function prefixChanges(last, request, { compacted, changesPrompt, changesHistory }) {
  // Each model has a cache of its own.
  if (last.model !== request.model || last.api !== request.api) return [];
  const head = [
    ...difference("tools", last.tools, request.tools),
    ...difference("prompt", last.system, request.system),
  ];
  const faults = changesPrompt ? [] : head;
  if (compacted || changesHistory) return faults;
  // Under another prompt the signed thinking has to go, but all that was said stays.
  const [before, now] = [last, request].map(head.length > 0 ? ({ messages }) => messages : itemsOf);
  return [...faults, ...difference("messages", before, now.slice(0, before.length))];
}

/** One line for each fault. `tags` are a scenario's: docs/testing.md says what each one excuses. */
export function faultsOf(requests, tags = []) {
  const excuses = {
    changesPrompt: tags.includes("@changes-prompt"),
    changesHistory: tags.includes("@changes-history"),
  };
  const latest = new Map();
  let summarizedAt = -1;
  return requests.flatMap((request, at) => {
    const { agent, session, messages } = request;
    const faults = brokenRules(request);
    const conversation = `${session} ${agent}`;
    const lastAt = latest.get(conversation);
    if (agent === "summarizer") summarizedAt = at;
    else if (lastAt !== undefined) {
      const [last, first] = [requests[lastAt], messages[0].text];
      // An extension may supply a summary with no model call.
      const compacted = first.startsWith(SUMMARY) && (summarizedAt > lastAt || first !== last.messages[0].text);
      faults.push(...prefixChanges(last, request, { ...excuses, compacted }));
    }
    latest.set(conversation, at);
    return faults.map((fault) => `Request ${at + 1}, of ${agent}: ${fault}`);
  });
}
