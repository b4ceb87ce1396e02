/** An agent's conversation as a list of items. Each becomes one of Pi's components only when it is first seen. */
import type { AssistantMessage, ToolCall, ToolResultMessage, Usage } from "@earendil-works/pi-ai";
import type { FileEntry } from "@earendil-works/pi-coding-agent";
import { type Component, Text, type TUI } from "@earendil-works/pi-tui";
import type { Fs } from "../shared/fs.ts";
import { field, textOf } from "../shared/text.ts";
import { ENTRY, type Progress } from "../tree/types.ts";
import { bounded } from "./bounded.ts";
import { HistoryReader } from "./history.ts";
import {
  callText,
  draftMessage,
  letterComponent,
  replyComponent,
  replyText,
  safe,
  toolComponent,
  userComponent,
} from "./messages.ts";
import type { Items } from "./viewport.ts";

type Shown = Component & { setExpanded?(expanded: boolean): void };

interface Item {
  build(): Shown;
  /** What is shown if the component cannot be laid out. */
  text(): string;
  stream?: object;
  component?: Component;
}

interface Call extends Item {
  result?: Pick<ToolResultMessage, "content" | "details" | "isError">;
  output?: string;
}

/** Pi's messages carry prompt marks for the terminal, which belong to the main conversation alone. */
const PROMPT_MARKS = ["A", "B", "C"].map((mark) => `\x1b]133;${mark}\x07`);
const NO_RESULT = { content: [{ type: "text" as const, text: "No result: it was interrupted." }], isError: true };

const plain = (text: string): Component => new Text(text, 1, 1);

/** A history may hold any shape, such as a tool's result without content. */
function plainText(item: Item): string {
  try {
    return item.text();
  } catch {
    return "[cannot be shown]";
  }
}

function replyItem(reply: AssistantMessage): Item {
  return { build: () => replyComponent(reply), text: () => replyText(reply) };
}

export class Transcript implements Items {
  /** Over the agent's whole life. */
  readonly spent = { input: 0, output: 0, cost: 0 };
  model = "";
  thinking = "";
  /** The first line of its latest task. */
  task = "";
  readonly #reader: HistoryReader;
  readonly #tui: TUI;
  readonly #items: Item[] = [];
  readonly #unanswered = new Map<string, Call>();
  #draft: (Item & Pick<Progress, "draft">) | undefined;
  #userCommand: (Item & Pick<Call, "output">) | undefined;
  #expanded = false;
  #cwd = "";

  constructor(fs: Fs, file: string, tui: TUI) {
    this.#reader = new HistoryReader(fs, file);
    this.#tui = tui;
  }

  get length(): number {
    return this.#items.length + (this.#userCommand || this.#draft ? 1 : 0);
  }

  lines(at: number, width: number): readonly string[] {
    const item = this.#items[at] ?? this.#userCommand ?? this.#draft;
    if (!item) return [];
    const formatted = (): Component => {
      const component = item.build();
      component.setExpanded?.(this.#expanded);
      return component;
    };
    item.component ??= bounded({ text: plainText(item), formatted, plain, stream: item.stream });
    const unmarked = (line: string): string => PROMPT_MARKS.reduce((rest, mark) => rest.replace(mark, ""), line);
    return item.component.render(width).map(unmarked);
  }

  toggleExpanded(): void {
    this.#expanded = !this.#expanded;
    this.invalidate();
  }

  invalidate(): void {
    for (const item of [...this.#items, this.#userCommand, this.#draft]) if (item) item.component = undefined;
  }

  async catchUp(): Promise<void> {
    for (const entry of await this.#reader.next()) this.#add(entry);
  }

  /** What is not in the history yet. Undefined when nothing more will come. */
  showLive(progress: Pick<Progress, "draft" | "outputs" | "userCommand"> | undefined): void {
    if (!progress) this.#abandonCalls();
    this.#showUserCommand(progress?.userCommand);
    const { draft = { text: "", thinking: "" }, outputs = {} } = progress ?? {};
    if (draft.text !== this.#draft?.draft.text || draft.thinking !== this.#draft?.draft.thinking) {
      const stream = this.#draft?.stream ?? {};
      this.#draft = draft.text || draft.thinking ? { ...replyItem(draftMessage(draft)), draft, stream } : undefined;
    }
    for (const [id, output] of Object.entries(outputs)) {
      const call = this.#unanswered.get(id);
      if (call && call.output !== output) Object.assign(call, { output, component: undefined });
    }
  }

  /** As the shell command that it is. No history has it, so it goes when it ends. */
  #showUserCommand(running: Progress["userCommand"]): void {
    if (running?.output === this.#userCommand?.output) return;
    this.#userCommand = undefined;
    if (!running) return;
    const { command, output } = running;
    const call: ToolCall = { type: "toolCall", id: "user-command", name: "bash", arguments: { command } };
    const build = (): Shown => toolComponent(safe(call), undefined, safe(output), this.#tui, this.#cwd);
    this.#userCommand = { build, text: () => callText(call, output), output };
  }

  #add(entry: FileEntry): void {
    if (entry.type === "session") this.#cwd = entry.cwd;
    if (entry.type === "model_change") this.model = entry.modelId;
    if (entry.type === "thinking_level_change") this.thinking = entry.thinkingLevel;
    if (entry.type === "custom" && entry.customType === ENTRY.taskStarted)
      this.task = String(field(entry.data, "firstLine") ?? "");
    if ("usage" in entry) this.#charge(entry.usage);
    if (entry.type === "compaction") this.#addText("[compacted here]", plain);
    if (entry.type === "custom_message" && entry.display)
      this.#addText(entry.content, () => letterComponent(safe(entry)));
    if (entry.type !== "message") return;
    const { message } = entry;
    if ("usage" in message) this.#charge(message.usage);
    if (message.role === "user") this.#addText(message.content, (text) => userComponent(safe(text)));
    if (message.role === "assistant") this.#addReply(message);
    if (message.role === "toolResult") this.#answer(message.toolCallId, message);
  }

  #addText(content: Parameters<typeof textOf>[0], build: (text: string) => Shown): void {
    this.#items.push({ build: () => build(textOf(content)), text: () => textOf(content) });
  }

  #addReply(reply: AssistantMessage): void {
    this.#abandonCalls();
    this.model = reply.model;
    this.#items.push(replyItem(reply));
    // The next draft is another reply's, and gets its own chance to be formatted.
    if (this.#draft) this.#draft.stream = {};
    for (const part of reply.content) {
      if (part.type !== "toolCall") continue;
      const call: Call = {
        build: () => toolComponent(safe(part), safe(call.result), safe(call.output), this.#tui, this.#cwd),
        text: () => callText(part, call.result ? textOf(call.result.content) : (call.output ?? "")),
      };
      this.#unanswered.set(part.id, call);
      this.#items.push(call);
    }
  }

  #answer(id: string, result: Call["result"]): void {
    Object.assign(this.#unanswered.get(id) ?? {}, { result, component: undefined });
    this.#unanswered.delete(id);
  }

  #abandonCalls(): void {
    for (const id of this.#unanswered.keys()) this.#answer(id, NO_RESULT);
  }

  #charge(usage: Usage | undefined): void {
    this.spent.input += usage?.input ?? 0;
    this.spent.output += usage?.output ?? 0;
    this.spent.cost += usage?.cost?.total ?? 0;
  }
}
