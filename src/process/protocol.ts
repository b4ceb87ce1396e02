/** The session port as it crosses between the root and a child's process. */
import type { Inheritance, Providers } from "../session/inheritance.ts";
import type { Closed, Link, MountSpec, NoticeLevel, Session, SessionFacts } from "../tree/ports.ts";

/**
 * Two pipes that the child inherits, so no other process can connect to them. The first carries messages. Nothing is
 * written to the second: it closes when the root dies, which is how the child's watchdog finds out.
 */
export const CHANNEL_FD = 3;
export const ROOT_ALIVE_FD = 4;

/** Pi will not start without a model. The process's own session, which is never prompted, gets this one. */
export const PLACEHOLDER = "subagent-bridge";

export interface Mounting extends Pick<Inheritance, "agentDir" | "commandLine" | "skill"> {
  spec: MountSpec;
  providers: Providers;
  hasUI: boolean;
}

export type ChildMethods = Pick<Session, "run" | "steer"> & {
  mount(mounting: Mounting, signal: AbortSignal): Promise<SessionFacts>;
  close(nothing: null): Promise<Closed>;
};

export type LinkMethods = Pick<Link, "endTurn" | "call" | "dialog" | "progress"> & {
  runningChildren(nothing: null): Promise<string[]>;
  notify(notice: { message: string; level: NoticeLevel }): void;
  setStatus(status: { key: string; text?: string }): void;
};

export type RootMethods = LinkMethods & {
  /** The processes that the child has started and that still run. */
  running(pids: number[]): void;
};
