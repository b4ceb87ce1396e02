/** What the tree needs of the disk: parent files and histories, under one lock. */
import type { SubagentError } from "../model/errors.ts";
import type { Letter } from "./session-port.ts";
import type { AgentRecord, Evidence, Identity, OutputSchema, Receipt, TaskRecord, TaskStart } from "./types.ts";

/** Says whose file is meant: `parent` is null for the root's. */
export interface Lineage {
  owner: Identity;
  parent: Identity | null;
}

export interface StoredAgent {
  name: string;
  record: AgentRecord;
  tasks: TaskRecord[];
  children: StoredAgent[];
}

/** What a new task needs to know of its agent's history. */
export interface History {
  identity: Identity;
  cwd: string;
  /** A crash cut its last line off, so that line must be ended before another is added. */
  isTorn: boolean;
  /** The entry that the conversation goes on from. */
  leafId: string | null;
  nextTask: number;
  /** What the agent has heard of its own children's tasks. */
  receipts: Receipt[];
}

/** Ends a task that has no outcome. One that was refused counts as none. */
export interface NoOutcome {
  number: number;
  /** False for a task that was accepted, and cut off before its model replied. */
  refused: boolean;
}

/** What a history keeps of a task's order, so that the task can be continued. */
export interface StoredOrder {
  prompt: string;
  timeoutMs?: number;
  outputSchema?: OutputSchema;
  maxCost?: number;
  /** What the tasks that this one carries on have cost. */
  spentBefore?: number;
}

/** What a history keeps beside a task's ending, for its report or its continuation. */
export interface Remarks {
  notes: string[];
  unreadSteers: string[];
  output?: object;
  evidence?: Evidence;
  /** With its descendants, and the tasks that it carried on. */
  spent?: number;
}

/** The parts of a past task that are too large to keep in memory, and how its history stands. */
export interface TaskDetails extends Remarks, Omit<StoredOrder, "prompt">, Pick<History, "cwd" | "receipts"> {
  /** The task's text, if it was cut off before that reached its conversation. */
  unseenPrompt?: string;
  result: string;
}

/** The store under its lock. Every write first checks that the lock is still ours. */
export interface Writer {
  readonly root: Identity;
  /** Why this window no longer has the lock, once that is so. */
  readonly lost: SubagentError | undefined;
  restore(): Promise<StoredAgent[]>;
  /** Makes sure that a parent's file exists. */
  createParentFile(lineage: Lineage): Promise<void>;
  /** Sets or removes one child. A save that rejects has changed nothing. */
  save(lineage: Lineage, name: string, record: AgentRecord | undefined): Promise<void>;
  createHistory(cwd: string): Promise<History>;
  /** Rejects unless the history is whole. */
  readHistory(history: Identity): Promise<History>;
  readTask(history: Identity, number: number): Promise<TaskDetails>;
  /** Appends the start of a task, and then the letters. Resolves to the id of the last entry. */
  startTask(history: History, start: TaskStart & StoredOrder, letters: Letter[]): Promise<string>;
  /** Appends the letters, and then the end of the task. Resolves false if the history is no longer there. */
  endTask(history: Identity, end: (TaskRecord & Remarks) | NoOutcome, letters: Letter[]): Promise<boolean>;
  /** By history, what agents had cost when they were removed. */
  readRemovedCosts(): Promise<Map<string, number>>;
  addRemovedCosts(costs: Map<string, number>): Promise<void>;
  removeHistory(history: Identity): Promise<void>;
  /** Never rejects. */
  release(): Promise<void>;
}

export interface Store {
  acquire(onLost: (loss: SubagentError) => void): Promise<Writer>;
  /** The tree as a restore would find it, or as another window has it. Takes no lock and writes nothing. */
  peek(): Promise<{ agents: StoredAgent[]; inUse: boolean }>;
}
