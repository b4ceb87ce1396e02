import { setTimeout } from "node:timers/promises";
import { ScriptedModel } from "../test/support/model.ts";
import { childReply } from "./children.ts";
import { rootReply } from "./root.ts";

// Slow enough for a person to watch the agents, and to steer the tester while its checks run.
const ROOT_WORD_MS = 25;
const CHILD_WORD_MS = 200;
const CHECK_MS = 3_000;

function replyTo(request, interactive) {
  if (request.agent === "root") return rootReply(request, interactive);
  if (request.agent === "summarizer") return { text: "A scripted demo with the subagents mapper, todos and tester." };
  return childReply(request, interactive ? CHECK_MS : 0);
}

export function demoModel(interactive) {
  const model = new ScriptedModel();
  model.script = async (request) => {
    const { text, calls } = replyTo(request, interactive);
    if (!interactive) return { text, calls };
    for (const word of text.split(/(?<= )(?=\S)/)) {
      await setTimeout(request.agent === "root" ? ROOT_WORD_MS : CHILD_WORD_MS);
      if (!request.open) return undefined;
      request.stream(word);
    }
    return { calls };
  };
  return model;
}
