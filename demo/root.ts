/** The root's side of the script: three jobs, a follow-up, a summary, a reviewed change, and whatever the user types. */
import { call, textsOf, unanswered } from "./conversation.ts";
import { DEFECT, FIXES } from "./fixers.ts";

export const TASK = "Have subagents map this project, list its TODOs and run its checks.";
export const SUMMARY = "Here is what the subagents found.";
export const FIX = "fix it";
export const FIXED = "The fix is reviewed, and the receipt builds on it.";

const JOBS = [
  { name: "mapper", agent_type: "explore", prompt: "List the functions in src." },
  { name: "todos", agent_type: "explore", prompt: "List the TODO comments in src." },
  { name: "tester", agent_type: "general", prompt: "Run check.js and say what fails." },
];

const FOLLOWING_UP = "mapper has already read the source, so I am asking it";
const STEER = "Press ↓ to watch one. To steer one, type: `@tester name the checks that pass`";
const ASK = "Press ↓ to read any agent's conversation. For a follow-up, type: `@mapper show total`";
const OFFER = `To see agents fix that, review the fix and build on it, type: \`${FIX}\``;
const LAND =
  "Read the work with `/agents diff percent`, where → turns to the next. Then land it: `/agents merge percent receipt`";
const QUIT = "To leave, type: `/quit`";
const HELP = `I am a scripted model, and pass on only "tell NAME …" and "ask NAME …".\n\n- ${STEER}\n- ${ASK}\n- ${OFFER}\n- ${QUIT}`;

function parseReport(text) {
  const match = /^\[Subagent report.*?\] "(.*?)" \(role: .*?\): (\w+)\n.*\n\n((?:>.*\n?)*)/.exec(text);
  return match && { name: match[1], outcome: match[2], result: match[3].trimEnd().replace(/^> ?/gm, "") };
}

const reportsIn = (messages) => textsOf(messages, "user").map(parseReport).filter(Boolean);
const section = (heading, { result }) => `**${heading}**: ${result}`;

function answerUser(line) {
  if (line.trim().toLowerCase() === FIX) {
    return {
      text: "Handing out the fix, its review, and a step that needs it. The last two wait for the first.",
      calls: Object.entries(FIXES).map(([name, job]) => call("subagent", { name, ...job })),
    };
  }
  const [, verb, name, prompt] = /^\s*(tell|ask)\s+(\w+)[\s:,]+(?:to\s+)?(\S.*)/is.exec(line) ?? [];
  if (!verb) return { text: HELP };
  const isSteer = verb.toLowerCase() === "tell";
  return {
    text: `${isSteer ? "Steering" : "Asking"} ${name}.`,
    calls: [call("ask_subagent", { name, prompt, isSteer })],
  };
}

function answerToolResults(results, messages) {
  const refusal = results.find((text) => /^[A-Z_]+: /.test(text));
  if (refusal) return { text: `That was refused. ${refusal.split("\n")[0]}` };
  const justDelegated = messages.findLast(({ calls }) => calls).calls.includes("subagent");
  if (!justDelegated) return { text: "It has the message." };
  const areFixers = results.some((text) => text.includes("implement"));
  return { text: `They are at work, and you can keep typing.\n\n${areFixers ? "Press ↓ to watch one." : STEER}` };
}

function answerFixers(reports, messages, interactive) {
  const all = reportsIn(messages).filter(({ name }) => name in FIXES);
  if (textsOf(messages, "assistant").some((text) => text.includes(FIXED))) {
    const again = (report) => `${section(report.name, report)}\n\nTo land it, type: \`/agents merge ${report.name}\``;
    return { text: reports.map(again).join("\n\n") };
  }
  if (reports.some(({ result }) => result.includes(DEFECT))) {
    return {
      text: `The review found that ${DEFECT}. I am sending that back.`,
      calls: [
        call("ask_subagent", { name: "percent", prompt: `Fix this: ${DEFECT}.` }),
        call("ask_subagent", { name: "reviewer", prompt: "Review it again." }),
      ],
    };
  }
  const isDone = all.some(({ name }) => name === "receipt") && all.some(({ result }) => result.includes("no defect"));
  if (!isDone) return { text: "Waiting for the others." };
  return { text: [FIXED, ...(interactive ? [LAND] : all.map((report) => section(report.name, report)))].join("\n\n") };
}

function answerReports(reports, messages, interactive) {
  const said = textsOf(messages, "assistant");
  const news = reports.map((report) => section(`${report.name} (${report.outcome})`, report)).join("\n\n");
  const completed = reportsIn(messages).filter(({ outcome }) => outcome === "completed");
  const firsts = JOBS.map((job) => completed.find(({ name }) => name === job.name));
  // Reports push the first hint off the screen.
  if (!reportsIn(messages).some(({ name }) => name === "tester")) return { text: `${news}\n\n${STEER}` };
  if (firsts.includes(undefined) || said.some((text) => text.includes(SUMMARY))) return { text: news };

  const failing = /failed:\n- (\w+)/.exec(firsts.at(-1).result)?.[1];
  if (failing && !said.some((text) => text.includes(FOLLOWING_UP))) {
    return {
      text: `${news}\n\n${FOLLOWING_UP} about \`${failing}\`.`,
      calls: [call("ask_subagent", { name: "mapper", prompt: `Show me ${failing}.` })],
    };
  }
  const followUp = reportsIn(unanswered(messages)).find((r) => r.name === "mapper" && r.outcome === "completed");
  if (failing && !followUp) return { text: news };
  const parts = [SUMMARY, ...firsts.map((report) => section(report.name, report))];
  if (failing) parts.push(section("mapper, in a follow-up", followUp));
  if (interactive) parts.push(ASK, OFFER, QUIT);
  return { text: parts.join("\n\n") };
}

export function rootReply({ messages }, interactive) {
  const fresh = unanswered(messages);
  if (fresh.length === messages.length) {
    return {
      text: "I am a scripted model; Pi, the subagents and their tools are real. Starting three subagents.",
      calls: JOBS.map((job) => call("subagent", job)),
    };
  }
  const results = textsOf(fresh, "tool");
  const reports = reportsIn(fresh).filter(({ name }) => !(name in FIXES));
  const fixes = reportsIn(fresh).filter(({ name }) => name in FIXES);
  const typed = textsOf(fresh, "user").filter((text) => !text.startsWith("[Subagent "));
  // Results, reports and the user's words can all arrive in one request.
  const parts = [
    ...(results.length > 0 ? [answerToolResults(results, messages)] : []),
    ...(reports.length > 0 ? [answerReports(reports, messages, interactive)] : []),
    ...(fixes.length > 0 ? [answerFixers(fixes, messages, interactive)] : []),
    ...typed.map(answerUser),
  ];
  const calls = parts.flatMap((part) => part.calls ?? []);
  return { text: parts.map(({ text }) => text).join("\n\n"), calls: calls.length > 0 ? calls : undefined };
}
