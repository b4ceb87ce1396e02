/** The session port as it crosses between the root and a child's process. */
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { EventBus, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { containsCode, type Inheritance, type Providers } from "../child/inheritance.ts";
import { SubagentError } from "../model/errors.ts";
import type { Status } from "../model/status.ts";
import { cliScript } from "../pi-compat/own-process.ts";
import type { Closed, Link, MountSpec, NoticeLevel, Session, SessionFacts } from "../tree/session-port.ts";

/**
 * Two pipes that the child inherits, so no other process can connect to them. The first carries messages. Nothing is
 * written to the second: it closes when the root dies, which is how the child's watchdog finds out.
 */
export const CHANNEL_FD = 3;
export const ROOT_ALIVE_FD = 4;

/** Pi will not start without a model. The process's own session, which is never prompted, gets this one. */
export const PLACEHOLDER = "subagent-bridge";

export function registerPlaceholder(pi: ExtensionAPI): void {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  pi.registerProvider(PLACEHOLDER, {
    baseUrl: "about:blank",
    apiKey: PLACEHOLDER,
    api: "openai-completions",
    models: [
      { id: PLACEHOLDER, name: PLACEHOLDER, reasoning: false, input: ["text"], cost, contextWindow: 1, maxTokens: 1 },
    ],
  });
}

export interface PortableInheritance extends Omit<Inheritance, "providers" | "themes"> {
  providers: Providers;
  hasUI: boolean;
}

/** Drops providers that contain functions. The other process has one only if a child's extension registers it. */
export async function portable({ providers, themes, ...rest }: Inheritance): Promise<PortableInheritance> {
  const { configs, keys } = await providers();
  return {
    ...rest,
    providers: { configs: configs.filter((it) => !containsCode(it)), native: [], keys },
    hasUI: !!themes,
  };
}

export function inheritanceFrom(
  { providers, hasUI, ...rest }: PortableInheritance,
  ui: Inheritance["themes"],
): Inheritance {
  return { ...rest, providers: async () => providers, themes: hasUI ? ui : undefined };
}

interface Mounting {
  spec: MountSpec;
  inheritance: PortableInheritance;
}

export type ChildMethods = Pick<Session, "run" | "record" | "steer" | "checkModel" | "changeModel"> & {
  mount(mounting: Mounting, signal: AbortSignal): Promise<SessionFacts>;
  close(nothing: null): Promise<Closed>;
};

export type LinkMethods = Pick<
  Link,
  "endTurn" | "mayRequest" | "requestEnded" | "call" | "dialog" | "progress" | "toolEnded"
> & {
  mayUseTools(nothing: null): Promise<boolean>;
  faultIn(result: string): Promise<string | undefined>;
  status(nothing: null): Promise<Status | undefined>;
  runningChildren(nothing: null): Promise<string[]>;
  notify(notice: { message: string; level: NoticeLevel }): void;
  setStatus(status: { key: string; text?: string }): void;
};

export type RootMethods = LinkMethods & {
  /** The processes that the child has started and that still run. */
  running(pids: number[]): void;
};

// What a child's process is started with.

const LAUNCH_EVENT = "pi-subagents:child-launch:v1";

const Additions = Type.Object({
  env: Type.Record(Type.String({ pattern: "^[^=\\0]+$" }), Type.String({ pattern: "^[^\\0]*$" }), {
    additionalProperties: false,
  }),
  extensions: Type.Array(Type.String({ pattern: "^[^\\0]+$" })),
  error: Type.Optional(Type.Undefined()),
});

export type Additions = Static<typeof Additions>;

/**
 * Lets other extensions add environment variables and extensions to the child's process. What they add may be secret,
 * so our error message repeats none of it.
 */
export function announceLaunch(events: Pick<EventBus, "emit">): Additions {
  const launch: { env: unknown; extensions: unknown; error?: unknown } = { env: {}, extensions: [] };
  events.emit(LAUNCH_EVENT, launch);
  const cause = launch.error === undefined ? "gave a malformed answer to" : "refused";
  if (Value.Check(Additions, launch)) return { env: { ...launch.env }, extensions: [...launch.extensions] };
  throw new SubagentError(
    "SUBAGENT_START_FAILED",
    `An extension ${cause} the event ${LAUNCH_EVENT}, so no process was started. Ask the user to look at that extension.`,
  );
}

/** The arguments for `process.execPath` that start this same Pi, with one extension of ours and nothing else. */
export function piArguments(extension: URL): string[] {
  const path = fileURLToPath(extension);
  if (!existsSync(path)) throw new Error(`${path} is gone, so pi-subagent-tree was moved or removed`);
  return [
    ...cliScript(),
    ...["--provider", PLACEHOLDER, "--model", PLACEHOLDER],
    ...["--no-session", "--no-tools", "--no-extensions", "--no-skills"],
    ...["--no-prompt-templates", "--no-context-files"],
    ...["-e", path],
  ];
}
