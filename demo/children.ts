/** The subagents' side of the script. Their steps are fixed, but every finding comes from a tool's result. */
import { call, resultsOf, textsOf, unanswered } from "./conversation.ts";
import { FIXES, fixerReply } from "./fixers.ts";

const listedFiles = (messages) => (resultsOf(messages, "ls")[0]?.match(/^\S+\.js$/gm) ?? []).map((n) => `src/${n}`);

function filesRead(messages) {
  const paths = listedFiles(messages);
  return resultsOf(messages, "read").map((text, index) => ({ path: paths[index], text }));
}

/** Each match of a pattern in the files read so far, with its `path:line`. */
function search(messages, pattern) {
  return filesRead(messages).flatMap(({ path, text }) =>
    [...text.matchAll(pattern)].map((match) => ({
      match,
      place: `${path}:${text.slice(0, match.index).split("\n").length}`,
    })),
  );
}

const functionsIn = (messages) => search(messages, /^export function (\w+)[\s\S]*?^}/gm);

function readSource(messages) {
  if (resultsOf(messages, "ls").length === 0) return { text: "Listing src.", calls: [call("ls", { path: "src" })] };
  const unread = listedFiles(messages)[filesRead(messages).length];
  return unread && { text: `Reading ${unread} next.`, calls: [call("read", { path: unread })] };
}

function runChecks(messages, checkPauseMs) {
  if (resultsOf(messages, "bash").length > 0) return undefined;
  return { text: "Running the checks.", calls: [call("bash", { command: `node check.js ${checkPauseMs}` })] };
}

const list = (heading, items) => [heading, ...items.map((item) => `- ${item}`)].join("\n");
const checksThat = (messages, verdict) =>
  (resultsOf(messages, "bash")[0] ?? "")
    .split("\n")
    .filter((line) => line.startsWith(`${verdict} `))
    .map((line) => line.slice(verdict.length + 1));

/** `work` gives the next tool call, or nothing once `findings` has all it needs. */
const AGENTS = {
  mapper: {
    work: readSource,
    findings(messages) {
      const found = functionsIn(messages).map(({ match, place }) => `\`${match[1]}\` at ${place}`);
      return list(`${found.length} functions in ${filesRead(messages).length} files:`, found);
    },
  },
  todos: {
    work: readSource,
    findings(messages) {
      const found = search(messages, /TODO: (.*)/g).map(({ match, place }) => `${place}: ${match[1]}`);
      return list(`${found.length} TODO comments:`, found);
    },
  },
  tester: {
    work: runChecks,
    findings(messages) {
      const failed = checksThat(messages, "FAIL");
      return list(`${checksThat(messages, "ok").length} checks passed and ${failed.length} failed:`, failed);
    },
  },
};

/** The answer to a steer or a follow-up, from what the agent has already seen. */
function answer(messages, question) {
  const words = question.split(/\W+/);
  const named = functionsIn(messages).find(({ match }) => words.includes(match[1]));
  if (named) return `\`${named.match[1]}\` is at ${named.place}:\n\n\`\`\`js\n${named.match[0]}\n\`\`\``;
  const passed = checksThat(messages, "ok");
  if (passed.length > 0 && /pass/.test(question)) return `As you asked, the checks that passed: ${passed.join("; ")}.`;
  return `I got your message, "${question}". Being scripted, I can only acknowledge it.`;
}

export function childReply({ agent, messages }, checkPauseMs) {
  if (agent in FIXES) return fixerReply(agent, messages, checkPauseMs / 10);
  const { work, findings } = AGENTS[agent];
  const next = work(messages, checkPauseMs);
  if (next) return next;
  const hasReported = messages.some(({ role, calls }) => role === "assistant" && !calls);
  const questions = hasReported ? textsOf(unanswered(messages), "user") : textsOf(messages, "user").slice(1);
  const answers = questions.map((question) => answer(messages, question));
  return { text: (hasReported ? answers : [findings(messages), ...answers]).join("\n\n") };
}
