/** The scripted models of a tree that never comes to rest. No two tasks have the same text. */
import { setTimeout as sleep } from "node:timers/promises";

const NAMES = ["a", "b"];
const DEPTH = 3;
const LONG_STEP_MS = 250;

export const answerTo = (prompt) => `Done with ${prompt}`;

/** A first task follows its agent's name. */
const isPrompt = ({ text }) => /^(You are the subagent .*\n\n)?Task \d+\.$/.test(text);
const promptIn = ({ text }) => text.split("\n").at(-1);
const reporters = (messages) => messages.flatMap(({ text }) => /^\[Subagent report.*?"(\w)"/.exec(text)?.[1] ?? []);

export class Workload {
  #tasks = [];
  #steps;

  constructor(seed) {
    this.#steps = seed;
  }

  /** Leaves use a tool and answer. The others give two children a task each, and the root asks again for ever. */
  async reply({ agent, messages }) {
    const path = agent === "root" ? [] : agent.split(" > ");
    const unread = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    const answer = { text: answerTo(messages.filter(isPrompt).map(promptIn).at(-1) ?? "this step.") };
    const isNewTask = unread.some(isPrompt) || messages.length === 1;
    if (path.length === DEPTH) return isNewTask ? { calls: [{ name: "read", args: { path: "note.txt" } }] } : answer;
    // Reports wait while their parent is in a step, and those are the ones that a kill takes.
    if (!isNewTask && ++this.#steps % 2 === 0) await sleep(LONG_STEP_MS);
    const names = isNewTask ? NAMES : agent === "root" ? reporters(unread) : [];
    const calls = names.map((name, at) => {
      const prompt = `Task ${this.#tasks.length + 1}.`;
      const resultAt = messages.length + 1 + at;
      this.#tasks.push({ prompt, name, parent: agent, agent: [...path, name].join(" > "), resultAt });
      return messages.length === 1
        ? { name: "subagent", args: { name, prompt, agent_type: "lead" } }
        : { name: "ask_subagent", args: { name, prompt } };
    });
    return calls.length > 0 ? { calls } : answer;
  }

  /** A task counts as accepted once its model was called, or its parent's model was told so. */
  accepted(requests) {
    return this.#tasks.filter((task) =>
      requests.some(({ agent, messages }) =>
        agent === task.parent
          ? messages[task.resultAt]?.text.startsWith(`Task submitted to "${task.name}"`)
          : messages.filter(isPrompt).map(promptIn).includes(task.prompt),
      ),
    );
  }
}
