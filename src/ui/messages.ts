/** From a child's messages to the components that Pi draws its own with. */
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
  ToolExecutionComponent,
  UserMessageComponent,
} from "@earendil-works/pi-coding-agent";
import { type Component, Container, Spacer, type TUI } from "@earendil-works/pi-tui";
import { piUsage } from "../session/usage.ts";
import { isRecord, textOf } from "../shared/text.ts";
import { NO_USAGE, type Progress } from "../tree/types.ts";
import { tame } from "./bounded.ts";
import { nestedLetterCard, toolCard } from "./cards.ts";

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
export function safe<T>(value: T): T {
  const replacer = (_key: string, part: unknown): unknown => {
    if (typeof part === "string") return tame(part);
    if (!isRecord(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([key, inner]) => [tame(key), inner]));
  };
  return value === undefined ? value : JSON.parse(JSON.stringify(value, replacer));
}

export function userComponent(text: string): Component {
  const container = new Container();
  container.addChild(new Spacer(1));
  container.addChild(new UserMessageComponent(text));
  return container;
}

export function letterComponent(entry: CustomMessageEntry): CustomMessageComponent {
  return new CustomMessageComponent({ ...entry, role: "custom", timestamp: 0 }, nestedLetterCard);
}

export function toolComponent(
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
export function callText({ name, arguments: args }: ToolCall, output: string): string {
  const flat = Object.entries(args ?? {}).map(([key, value]) => `${key}: ${typeof value === "object" ? "…" : value}`);
  return [name, ...flat, output].join("\n");
}

/** A reply's thinking and text as plain text. */
export function replyText({ content }: AssistantMessage): string {
  const thinking = content.flatMap((part) => (part.type === "thinking" ? part.thinking : []));
  return [...thinking, textOf(content)].filter(Boolean).join("\n\n");
}

/** Calls are drawn separately, so their arguments must not cost the reply its formatting. */
export function replyComponent(reply: AssistantMessage): Component {
  const content = reply.content.map((part) => (part.type === "toolCall" ? { ...part, arguments: {} } : part));
  return new AssistantMessageComponent(safe({ ...reply, content }));
}

/** A reply that is still streaming, in the shape that Pi's component takes. */
export function draftMessage({ text, thinking }: Progress["draft"]): AssistantMessage {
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
