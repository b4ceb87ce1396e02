/** The worktree port on real Git. */
import fs from "node:fs";
import { join } from "node:path";
import type { Branch } from "../model/agent.ts";
import { messageOf, SubagentError } from "../model/errors.ts";
import { Queue, unlessAborted } from "../shared/async.ts";
import { privateDirectory, sessionKey, storeError, storePath } from "../store/paths.ts";
import type { LandingRequest, Worktree, WorktreeRequest, Worktrees } from "../tree/git-port.ts";
import { BranchState, type Context, findAll, gitDirOf, PREFIX, survey } from "./branch.ts";
import { finish } from "./closing.ts";
import { changedFiles, takenInNotes } from "./forecast.ts";
import { Git, type GitLimits, hooksOff, inspect, refuseOldGit } from "./git.ts";
import { throwAwayOldCopies } from "./ignored.ts";
import { diff, discard, merge } from "./landing.ts";
import { prepare, start } from "./opening.ts";
import { recordBase, type Work, workOf } from "./work.ts";

/** After a stop, a command that saves work or changes the user's checkout gets this long to finish. */
const GRACE_MS = 3_000;
const SURVEY = { signal: new AbortController().signal, timeoutMs: 5_000 };

/** Only letters and digits are kept, so any name gives a valid ref. */
function slug(name: string): string {
  const words = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return words?.join("-").slice(0, 32) ?? "agent";
}

function briefingFor({ name }: Branch): string {
  return [
    `You work in a Git worktree, on the branch ${name}. Stay on it: changes are committed for you at the end, except to files that Git ignores.`,
    "If you are given a path in another checkout of this repository, use the same file in this worktree.",
    "The stash is shared, and belongs to the user: do not use git stash.",
  ].join(" ");
}

function unprepared(error: unknown): never {
  const remedy = "It never saw the task, which is kept for its next ask.";
  throw new Error(`Its worktree could not be prepared. ${remedy} The cause: ${messageOf(error)}`);
}

export class GitWorktrees implements Worktrees {
  readonly #agentDir: string;
  readonly #isAlive: (pid: number) => boolean;
  readonly #queues = new Map<string, Queue>();

  constructor(agentDir: string, isAlive: (pid: number) => boolean) {
    this.#agentDir = agentDir;
    this.#isAlive = isAlive;
  }

  readonly branchFor: Worktrees["branchFor"] = async (name, history, target) => {
    const folder = await privateDirectory(fs, this.#agentDir, "worktrees").catch((error: unknown) => {
      throw storeError(error, storePath(this.#agentDir));
    });
    const key = sessionKey(history);
    return { name: `${PREFIX}/${slug(name)}-${key.slice(0, 8)}`, target, worktree: join(folder, key.slice(0, 16)) };
  };

  open(request: WorktreeRequest, signal: AbortSignal): Promise<Worktree> {
    return this.#inTurn(request.branch.name, signal, () => this.#open(request, signal)).catch((error: unknown) => {
      if (error instanceof SubagentError) throw error;
      const remedy = "Fix that, or delegate without worktree isolation.";
      throw new SubagentError("SUBAGENT_START_FAILED", `A worktree cannot be made: ${messageOf(error)}. ${remedy}`);
    });
  }

  readonly survey: Worktrees["survey"] = (branches, orInto) => survey(new Git(SURVEY), branches, orInto);

  readonly findAll: Worktrees["findAll"] = (directories) => findAll(new Git(SURVEY), this.#agentDir, directories);

  readonly diff: Worktrees["diff"] = async ({ branch, checkout, timeoutMs }, signal) =>
    diff((await this.#contexts(branch, checkout, { signal, timeoutMs }))({ signal, timeoutMs }));

  readonly merge: Worktrees["merge"] = (request, signal) =>
    this.#land(request, signal, (context) =>
      this.#inTurn(`merge ${context.checkout.root}`, signal, () => merge(context, request)),
    );

  readonly discard: Worktrees["discard"] = (request, signal) =>
    this.#land(request, signal, (context) => discard(context, request));

  async #open(request: WorktreeRequest, signal: AbortSignal): Promise<Worktree> {
    const { branch, settings, parent } = request;
    const { timeoutMs } = settings;
    const directory = parent?.cwd ?? branch.target;
    const [contextFor] = await Promise.all([
      this.#contexts(branch, directory, { signal, timeoutMs }, parent?.checkouts),
      refuseOldGit(new Git({ signal, timeoutMs }), directory),
    ]);
    const context = contextFor({ signal, timeoutMs });
    const { git, checkout, checkouts } = context;
    const [usersRoot = checkout.root] = checkouts;
    let began: Work | undefined;
    const close: Worktree["close"] = async (summary, siblings, stop) => {
      const closing = contextFor({ signal: stop, timeoutMs, graceMs: GRACE_MS });
      const left = await finish(closing, summary, siblings);
      const now = left.unmerged ? await workOf(closing).catch(() => undefined) : undefined;
      const compare = (how: typeof changedFiles): Promise<string[]> | string[] =>
        began && now && now.tip !== began.tip ? how(closing, began, now).catch(() => []) : [];
      const [files, takenIn] = await Promise.all([compare(changedFiles), compare(takenInNotes)]);
      void throwAwayOldCopies(this.#agentDir);
      return {
        ...left,
        notes: [...left.notes, ...takenIn, ...notes],
        files: files.map((file) => join(usersRoot, file)),
      };
    };
    const notes: string[] = [];
    try {
      const news = await start(context, request, notes);
      const cwd = join(branch.worktree, checkout.prefix, ".");
      await fs.promises.mkdir(cwd, { recursive: true });
      const tracked = await git.tracked(branch.worktree).catch(() => []);
      signal.throwIfAborted();
      const skills = tracked.filter((path) => /skill.*\.md$/i.test(path));
      return {
        branch,
        paths: {
          branch: branch.name,
          root: branch.worktree,
          cwd,
          gitDir: gitDirOf(context),
          checkouts,
          skills,
          briefing: briefingFor(branch),
        },
        news,
        prepare: async (show) => {
          await prepare(context, { settings, tracked, signal, show, notes }).catch(unprepared);
          news.push(...notes);
          began = await recordBase(context).catch(unprepared);
        },
        close,
      };
    } catch (error) {
      await close(undefined, [], signal);
      throw error;
    }
  }

  #land<T>(request: LandingRequest, signal: AbortSignal, work: (context: Context) => Promise<T>): Promise<T> {
    const { branch, checkout, timeoutMs, isStray } = request;
    return this.#inTurn(branch.name, signal, async () => {
      const contextFor = await this.#contexts(branch, checkout, { signal, timeoutMs });
      const context = contextFor({ signal, timeoutMs, graceMs: GRACE_MS });
      const { usedBy } = context.state.facts;
      if (isStray && usedBy && this.#isAlive(usedBy)) {
        const message = `An agent of another session is at work on ${branch.name}, in the Pi with process id ${usedBy}.`;
        throw new SubagentError("SUBAGENT_BUSY", `${message} Try again when it is done.`);
      }
      return work(context);
    });
  }

  /** Resolves to a function, since opening and closing one worktree have different limits. */
  async #contexts(
    branch: Branch,
    directory: string,
    first: GitLimits,
    between?: string[],
  ): Promise<(limits: GitLimits) => Context> {
    const agentDir = this.#agentDir;
    const plain = new Git(first);
    const [checkout, hooks, state] = await Promise.all([
      inspect(plain, directory),
      hooksOff(plain, directory).catch(() => []),
      BranchState.read(agentDir, branch),
    ]);
    // A lead's worktree is a checkout too, and the user's own is above it.
    const above = directory === branch.target ? [] : [(await inspect(plain, branch.target)).root];
    const checkouts = [...new Set([...above, ...(between ?? []), checkout.root])];
    return (limits) => {
      const inTurn: Context["inTurn"] = (work) => this.#queueOf(checkout.repository).run(work);
      return {
        git: new Git(limits, hooks),
        agentDir,
        branch,
        checkout,
        checkouts,
        signal: limits.signal,
        state,
        inTurn,
      };
    };
  }

  /** A stop ends the wait for its turn. Once the work has begun, it is for the work to heed that. */
  async #inTurn<T>(key: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const turn = Promise.withResolvers<void>();
    const done = this.#queueOf(key).run(() => {
      turn.resolve();
      signal.throwIfAborted();
      return work();
    });
    await unlessAborted(turn.promise, signal);
    return done;
  }

  #queueOf(key: string): Queue {
    const queue = this.#queues.get(key) ?? new Queue();
    this.#queues.set(key, queue);
    return queue;
  }
}
