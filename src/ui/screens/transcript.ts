/** An agent's conversation as a list of items. Each becomes one of Pi's components only when it is first seen. */
import type { AssistantMessage, ToolCall, ToolResultMessage } from "@earendil-works/pi-ai";
import {
  AssistantMessageComponent,
  CustomMessageComponent,
  type CustomMessageEntry,
  createBashToolDefinition,
  createEditToolDefinition,
  createFindToolDefinition,
  createGrepToolDefinition,
  createLsToolDefinition,
  createReadToolDefinition,
  createWriteToolDefinition,
  type FileEntry,
  ToolExecutionComponent,
  UserMessageComponent,
} from "@earendil-works/pi-coding-agent";
import { type Component, Container, Spacer, Text, type TUI } from "@earendil-works/pi-tui";
import { NO_USAGE, type Progress, piUsage, sum } from "../../model/task.ts";
import { PROMPT_MARKS } from "../../pi-compat/rules.ts";
import type { Fs } from "../../shared/fs.ts";
import { isRecord } from "../../shared/json.ts";
import { textOf } from "../../shared/text.ts";
import { startIn, usageIn } from "../../store/histories.ts";
import { Tail } from "../../store/tail.ts";
import { bounded, tame } from "../bounded.ts";
import { nestedLetterCard, toolCard } from "../cards.ts";
import type { Items } from "./parts.ts";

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
  spent = NO_USAGE;
  model = "";
  thinking = "";
  cwd = "";
  /** The first line of its latest task. */
  task = "";
  readonly #reader: Tail;
  readonly #tui: TUI;
  readonly #items: Item[] = [];
  readonly #unanswered = new Map<string, Call>();
  #draft: (Item & Pick<Progress, "draft">) | undefined;
  #userCommand: (Item & Pick<Call, "output">) | undefined;
  #expanded = false;

  constructor(fs: Fs, file: string, tui: TUI) {
    this.#reader = new Tail(fs, file);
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
    // Strip the terminal's prompt marks, which belong to the main conversation alone.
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

  catchUp(): void {
    for (const entry of this.#reader.next()) this.#add(entry);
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

  /** Shows `worktree_setup` or `verify` as a bash call. No history has it, so it disappears when it ends. */
  #showUserCommand(running: Progress["userCommand"]): void {
    if (running?.output === this.#userCommand?.output) return;
    this.#userCommand = undefined;
    if (!running) return;
    const { command, output } = running;
    const call: ToolCall = { type: "toolCall", id: "user-command", name: "bash", arguments: { command } };
    const build = (): Shown => toolComponent(safe(call), undefined, safe(output), this.#tui, this.cwd);
    this.#userCommand = { build, text: () => callText(call, output), output };
  }

  #add(entry: FileEntry): void {
    if (entry.type === "session") this.cwd = entry.cwd;
    if (entry.type === "model_change") this.model = entry.modelId;
    if (entry.type === "thinking_level_change") this.thinking = entry.thinkingLevel;
    this.task = startIn(entry)?.firstLine ?? this.task;
    this.spent = sum(this.spent, usageIn(entry));
    if (entry.type === "compaction") this.#addText("[compacted here]", plain);
    if (entry.type === "custom_message" && entry.display)
      this.#addText(entry.content, () => letterComponent(safe(entry)));
    if (entry.type !== "message") return;
    const { message } = entry;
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
        build: () => toolComponent(safe(part), safe(call.result), safe(call.output), this.#tui, this.cwd),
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
}

// From a child's messages to the components that Pi draws its own with.

const PIS_TOOLS = new Map<string, (cwd: string) => ConstructorParameters<typeof ToolExecutionComponent>[4]>([
  ["bash", createBashToolDefinition],
  ["edit", createEditToolDefinition],
  ["find", createFindToolDefinition],
  ["grep", createGrepToolDefinition],
  ["ls", createLsToolDefinition],
  ["read", createReadToolDefinition],
  ["write", createWriteToolDefinition],
]);

/** A copy in which no string can drive the terminal, or take long to lay out. */
function safe<T>(value: T): T {
  const replacer = (_key: string, part: unknown): unknown => {
    if (typeof part === "string") return tame(part);
    if (!isRecord(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([key, inner]) => [tame(key), inner]));
  };
  return value === undefined ? value : JSON.parse(JSON.stringify(value, replacer));
}

function userComponent(text: string): Component {
  const container = new Container();
  container.addChild(new Spacer(1));
  container.addChild(new UserMessageComponent(text));
  return container;
}

function letterComponent(entry: CustomMessageEntry): CustomMessageComponent {
  return new CustomMessageComponent({ ...entry, role: "custom", timestamp: 0 }, nestedLetterCard);
}

function toolComponent(
  { id, name, arguments: args }: ToolCall,
  result: Pick<ToolResultMessage, "content" | "details" | "isError"> | undefined,
  output: string | undefined,
  tui: TUI,
  cwd: string,
): ToolExecutionComponent {
  const renderers = toolCard(name, true) ?? PIS_TOOLS.get(name)?.(cwd) ?? {};
  const component = new ToolExecutionComponent(name, id, args, { showImages: false }, renderers, tui, cwd);
  if (result) component.updateResult(result);
  else if (output) component.updateResult({ content: [{ type: "text", text: output }], isError: false }, true);
  return component;
}

/** A call and its output as plain text. Nested arguments are left out, since they may be too deep to print. */
function callText({ name, arguments: args }: ToolCall, output: string): string {
  const flat = Object.entries(args ?? {}).map(([key, value]) => `${key}: ${typeof value === "object" ? "…" : value}`);
  return [name, ...flat, output].join("\n");
}

/** A reply's thinking and text as plain text. */
function replyText({ content }: AssistantMessage): string {
  const thinking = content.flatMap((part) => (part.type === "thinking" ? part.thinking : []));
  return [...thinking, textOf(content)].filter(Boolean).join("\n\n");
}

/** Calls are drawn separately, so their arguments must not cost the reply its formatting. */
function replyComponent(reply: AssistantMessage): Component {
  const content = reply.content.map((part) => (part.type === "toolCall" ? { ...part, arguments: {} } : part));
  return new AssistantMessageComponent(safe({ ...reply, content }));
}

/** A reply that is still streaming, in the shape that Pi's component takes. */
function draftMessage({ text, thinking }: Progress["draft"]): AssistantMessage {
  return {
    role: "assistant",
    content: [
      { type: "thinking", thinking },
      { type: "text", text },
    ],
    api: "",
    provider: "",
    model: "",
    usage: piUsage(NO_USAGE),
    stopReason: "stop",
    timestamp: 0,
  };
}
