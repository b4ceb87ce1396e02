/** What the tree needs of the disk: parent files and histories, under one lock. */

import type { AgentRecord, Identity } from "../model/agent.ts";
import type { SubagentError } from "../model/errors.ts";
import type { Letter, Receipts } from "../model/mail.ts";
import type { Checkpoint, Findings, StoredOrder, TaskRecord, TaskStart } from "../model/task.ts";

/** Identifies a parent file: its owner, and the owner's parent, which is null for the root. */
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

/** The parts of a past task that are too large to keep in memory. */
export interface TaskDetails extends Findings, Omit<Checkpoint, "notes"> {
  /** Absent for a task of format 1 without task entries. */
  order?: StoredOrder;
  result: string;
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
  receipts: Receipts;
  last?: TaskRecord;
  /** Of the task that was asked about, and by default of the last. */
  task: TaskDetails;
}

/** The last entry of a task: its ending, or that it was cut off, or that it was refused and so counts as no task. */
export type TaskEnd =
  | (TaskRecord & Findings & Checkpoint)
  | ({ number: number; refused: false } & Checkpoint)
  | { number: number; refused: true };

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
  readHistory(agent: AgentRecord, task?: number): Promise<History>;
  /** Appends the start of a task, and then the letters. Resolves to the id of the last entry. */
  startTask(history: History, start: TaskStart & StoredOrder, letters: Letter[]): Promise<string>;
  /** Written beside the history, which only the session may write while the task runs. */
  saveCheckpoint(history: Identity, task: number, checkpoint: Checkpoint): Promise<void>;
  /**
   * Appends the letters, and then the end of the task. The conversation goes on without any part of a task that was
   * refused. Resolves false if the history is no longer there.
   */
  endTask(history: Identity, end: TaskEnd, letters: Letter[]): Promise<boolean>;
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
