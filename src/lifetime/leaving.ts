/** What becomes of the agents when this extension instance ends: they are kept, stopped or detached. */
import type {
  ExtensionAPI,
  ExtensionCommandContext,
  ExtensionContext,
  SessionShutdownEvent,
} from "@earendil-works/pi-coding-agent";
import type { Backend } from "../machine/backend.ts";
import type { System } from "../machine/system.ts";
import { messageOf } from "../model/errors.ts";
import { counted, duration, timeOfDay } from "../shared/figures.ts";
import { inert, oneLine, textOf } from "../shared/text.ts";
import { COMMAND_GRACE_MS } from "../tree/supervisor.ts";
import type { RootScope, SessionTree } from "./session-tree.ts";

export type Reason = SessionShutdownEvent["reason"];

/**
 * Pi aborts the root's turn just before a switch or a quit. If neither follows within this time, the abort was Esc.
 * The wait is longer once the user has said that they are leaving, since other extensions may be slow to shut down.
 */
const LEAVING_FOLLOWS_MS = { announced: 10_000, possible: 500 };

type Fate = "keep" | "stop" | "detach";

/** What the user chose for the coming switch or quit. `left` means that it has happened. */
type Intent = "none" | "keep" | "detach" | "left";

const onQuit = ({ wasDetached, config }: SessionTree): Fate => (wasDetached ? "detach" : config.settings.on_quit);

const KEEP = "Keep them working";
const STOP = "Stop them";
const STAY = "Stay in this session";

export function stoppedText(count: number): string {
  const [agents, them] = count === 1 ? ["1 agent was", "it"] : [`${count} agents were`, "them"];
  return `${agents} stopped. In the same session, /agents continue carries ${them} on.`;
}

/** The session's name or first prompt, and the end of its id, since two sessions can begin alike. */
export function labelOf({ sessionManager }: ExtensionContext): string {
  const [first] = sessionManager
    .getEntries()
    .flatMap((entry) =>
      entry.type === "message" && entry.message.role === "user" ? textOf(entry.message.content) : [],
    );
  return `"${oneLine(sessionManager.getSessionName() ?? first ?? "", 28)}" (${sessionManager.getSessionId().slice(-4)})`;
}

/** Not a method, so that a parked tree does not hold on to the instance that parked it. */
function tellIfAbandoned({ ui }: ExtensionContext): (count: number) => void {
  const cause = "pi-subagent-tree did not come back after the reload or the change of session.";
  return (count) => void (count > 0 && ui.notify(`${cause} ${stoppedText(count)}`, "warning"));
}

export class Leaving {
  readonly #ctx: ExtensionContext;
  readonly #own: SessionTree;
  readonly #others: SessionTree[];
  readonly #system: System;
  readonly #backend: Backend;
  #intent: Intent = "none";

  constructor({ ctx, own, others, system, backend }: RootScope) {
    this.#ctx = ctx;
    this.#own = own;
    this.#others = others;
    this.#system = system;
    this.#backend = backend;
  }

  get leavesWithinMs(): number {
    if (this.#intent === "keep" || this.#intent === "detach") return LEAVING_FOLLOWS_MS.announced;
    return onQuit(this.#own) === "detach" ? LEAVING_FOLLOWS_MS.possible : 0;
  }

  /** Returns the functions that remove the handlers. */
  listen(pi: ExtensionAPI): (() => void)[] {
    return [
      pi.on("session_before_switch", () => this.#beforeSwitch()),
      pi.on("session_before_fork", () => this.#beforeSwitch()),
    ];
  }

  /** `/agents detach`. Rejects with the reason if it would only stop the agents. */
  async quitAndDetach(ctx: ExtensionCommandContext): Promise<void> {
    const trees = [this.#own, ...this.#others].filter(({ supervisor }) => supervisor.caller.runningChildren.length > 0);
    if (trees.length === 0) throw new Error("No agent is running a task, so there is nothing to detach.");
    try {
      for (const tree of trees) tree.checkDetachable();
    } catch (error) {
      throw new Error(`The agents cannot be detached: ${messageOf(error)}.`);
    }
    this.#intent = "detach";
    // Pi puts a shutdown off until the end of the root's run, and after a compaction forgets it.
    ctx.shutdown();
    if (ctx.isIdle()) return;
    ctx.abort();
    await ctx.waitForIdle();
    if (this.#intent === "detach") ctx.shutdown();
  }

  /** A tree that is kept goes on in this process, with its mail. */
  fateOf(tree: SessionTree, reason: Reason): Fate {
    const { quiet, caller } = tree.supervisor;
    const { on_reload } = tree.config.settings;
    if (reason === "quit")
      return caller.owned.size === 0 ? "stop" : this.#intent === "detach" ? "detach" : onQuit(tree);
    if (tree !== this.#own) return "keep";
    if (reason === "reload") return quiet && !caller.ledger.hasMail ? "stop" : on_reload;
    return this.#intent === "keep" && !quiet ? "keep" : "stop";
  }

  /** Parks what is kept at once, before its first await, and then ends the rest. */
  async leave(reason: Reason): Promise<void> {
    const fates = new Map([this.#own, ...this.#others].map((tree) => [tree, this.fateOf(tree, reason)]));
    this.#intent = "left";
    if (fates.get(this.#own) !== "stop") this.#own.label = labelOf(this.#ctx);
    const endings = [...fates].map(([tree, fate]) => {
      if (fate === "keep") return tree.park(reason === "reload" ? reason : "switch", tellIfAbandoned(this.#ctx));
      return reason === "quit" ? this.#quit(tree, fate) : tree.supervisor.close();
    });
    await Promise.all([...endings, [...fates.values()].includes("keep") && this.#backend.outlive()]);
    await Promise.all([...fates.keys()].map(({ showing }) => showing?.written));
  }

  async #beforeSwitch(): Promise<{ cancel: true } | undefined> {
    const { supervisor, config } = this.#own;
    const { mode, ui } = this.#ctx;
    const policy = config.settings.on_switch === "ask" && mode !== "tui" ? "stop" : config.settings.on_switch;
    let choice: string | undefined = policy === "stop" ? STOP : KEEP;
    if (policy === "ask" && supervisor.slots.count > 0) {
      const agents = supervisor.slots.count === 1 ? "1 agent is" : `${supervisor.slots.count} agents are`;
      const title = `${agents} still at work.\nKept agents report to this session when you come back to it.`;
      choice = await ui.select(title, [KEEP, STOP, STAY], {});
    }
    this.#intent = choice === KEEP ? "keep" : "none";
    return choice === KEEP || choice === STOP ? undefined : { cancel: true };
  }

  async #quit(tree: SessionTree, fate: Fate): Promise<void> {
    const { supervisor } = tree;
    const whose = tree === this.#own ? "" : `In the session ${tree.label}: `;
    const say = (text: string): void => this.#system.printAtExit(inert(`${whose}${text}`));
    const hasTasks = supervisor.caller.runningChildren.length > 0;
    const liveCount = supervisor.slots.count;
    if (fate === "detach") {
      supervisor.lifetime.enter("holding");
      try {
        return say(await this.#detach(tree));
      } catch (error) {
        say(`The agents could not be detached: ${messageOf(error).replace(/\.$/, "")}.`);
      }
    }
    await (tree === this.#own ? supervisor.close() : tree.stop());
    if (hasTasks) say(stoppedText(liveCount));
  }

  /** Resolves to what the user is told. */
  async #detach(tree: SessionTree): Promise<string> {
    const { supervisor, root } = tree;
    const { pid, timeoutMs, absence } = await tree.startDetached(this.#backend);
    const count = supervisor.views().filter(({ live }) => live && !live.sideChat).length;
    if (supervisor.commandCount > 0) {
      const commands = counted(supervisor.commandCount, "command");
      this.#system.print(`Waiting up to ${COMMAND_GRACE_MS / 1000} s for ${commands} of the agents' to finish…`);
    }
    const snapshot = tree.showing?.snapshot();
    await supervisor.handOver();
    await tree.showing?.write(snapshot && { ...snapshot, pid, isDetached: true, writtenAt: Date.now() });
    const until = timeOfDay(Date.now() + timeoutMs);
    return [
      `${count === 1 ? "1 agent goes" : `${count} agents go`} on in a detached Pi, calling the model unattended,`,
      `until the work is done or ${until} at the latest (${duration(timeoutMs)}).`,
      "  To look: pi -p /agents",
      `  To take it back, resume the session: pi --session ${root?.sessionId}`,
      `  To stop it now: kill ${pid}`,
      `  Its log: ${absence.log}`,
    ].join("\n");
  }
}
