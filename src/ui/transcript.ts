/** An agent's conversation as a list of items. Each becomes one of Pi's components only when it is first seen. */
import type { AssistantMessage, ToolResultMessage, Usage } from "@earendil-works/pi-ai";
import { AssistantMessageComponent, type FileEntry } from "@earendil-works/pi-coding-agent";
import { type Component, Text, type TUI } from "@earendil-works/pi-tui";
import type { Fs } from "../shared/fs.ts";
import { textOf } from "../shared/text.ts";
import type { Progress } from "../tree/types.ts";
import { HistoryReader } from "./history.ts";
import { draftMessage, letterComponent, safe, toolComponent, userComponent } from "./messages.ts";
import type { Items } from "./viewport.ts";

type Shown = Component & { setExpanded?(expanded: boolean): void };

interface Item {
  build(): Shown;
  component?: Shown;
}

interface Call extends Item {
  result?: Pick<ToolResultMessage, "content" | "details" | "isError">;
  output?: string;
}

/** Pi's messages carry prompt marks for the terminal, which belong to the main conversation alone. */
const PROMPT_MARKS = ["A", "B", "C"].map((mark) => `\x1b]133;${mark}\x07`);
const NO_RESULT = { content: [{ type: "text" as const, text: "No result: it was interrupted." }], isError: true };

export class Transcript implements Items {
  /** Over the agent's whole life. */
  readonly spent = { input: 0, output: 0, cost: 0 };
  model = "";
  thinking = "";
  readonly #reader: HistoryReader;
  readonly #tui: TUI;
  readonly #items: Item[] = [];
  readonly #unanswered = new Map<string, Call>();
  #draft: (Item & Pick<Progress, "draft">) | undefined;
  #expanded = false;
  #cwd = "";

  constructor(fs: Fs, file: string, tui: TUI) {
    this.#reader = new HistoryReader(fs, file);
    this.#tui = tui;
  }

  get length(): number {
    return this.#items.length + (this.#draft ? 1 : 0);
  }

  lines(at: number, width: number): readonly string[] {
    const item = this.#items[at] ?? this.#draft;
    if (!item) return [];
    if (!item.component) {
      item.component = item.build();
      item.component.setExpanded?.(this.#expanded);
    }
    const unmarked = (line: string): string => PROMPT_MARKS.reduce((rest, mark) => rest.replace(mark, ""), line);
    return item.component.render(width).map(unmarked);
  }

  toggleExpanded(): void {
    this.#expanded = !this.#expanded;
    this.invalidate();
  }

  invalidate(): void {
    for (const item of [...this.#items, this.#draft]) if (item) item.component = undefined;
  }

  async catchUp(): Promise<void> {
    for (const entry of await this.#reader.next()) this.#add(entry);
  }

  /** What is not in the history yet. Undefined when nothing more will come. */
  showLive(progress: Pick<Progress, "draft" | "outputs"> | undefined): void {
    if (!progress) this.#abandonCalls();
    const { draft = { text: "", thinking: "" }, outputs = {} } = progress ?? {};
    if (draft.text !== this.#draft?.draft.text || draft.thinking !== this.#draft?.draft.thinking) {
      const build = (): Shown => new AssistantMessageComponent(draftMessage(safe(draft)));
      this.#draft = draft.text || draft.thinking ? { draft, build } : undefined;
    }
    for (const [id, output] of Object.entries(outputs)) {
      const call = this.#unanswered.get(id);
      if (call && call.output !== output) Object.assign(call, { output, component: undefined });
    }
  }

  #add(entry: FileEntry): void {
    if (entry.type === "session") this.#cwd = entry.cwd;
    if (entry.type === "model_change") this.model = entry.modelId;
    if (entry.type === "thinking_level_change") this.thinking = entry.thinkingLevel;
    if ("usage" in entry) this.#charge(entry.usage);
    if (entry.type === "compaction") this.#items.push({ build: () => new Text("[compacted here]", 1, 1) });
    if (entry.type === "custom_message" && entry.display)
      this.#items.push({ build: () => letterComponent(safe(entry)) });
    if (entry.type !== "message") return;
    const { message } = entry;
    if ("usage" in message) this.#charge(message.usage);
    if (message.role === "user") this.#items.push({ build: () => userComponent(safe(textOf(message.content))) });
    if (message.role === "assistant") this.#addReply(message);
    if (message.role === "toolResult") this.#answer(message.toolCallId, message);
  }

  #addReply(reply: AssistantMessage): void {
    this.#abandonCalls();
    this.model = reply.model;
    this.#items.push({ build: () => new AssistantMessageComponent(safe(reply)) });
    for (const part of reply.content) {
      if (part.type !== "toolCall") continue;
      const call: Call = {
        build: () => toolComponent(safe(part), safe(call.result), safe(call.output), this.#tui, this.#cwd),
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
