/**
 * The independent record. It sees only what crosses the ports (calls, results, letters, sessions and disk operations),
 * and checks each event as it happens. A `party` is a root or one mounted session.
 */

import { AGENT_DIR } from "../fakes/disk.ts";
import { readParentFiles } from "../support/entries.ts";

export const SIDE_CHAT = "Just between us.";

const key = (path) => path.join(" > ");
const isTask = ({ tool, args }) => tool === "subagent" || (tool === "ask_subagent" && !args.isSteer);

export class Log {
  violations = [];
  /** The names of the outcomes and refusals that occurred. */
  reached = new Set();
  sessions = [];
  /** By path, the history of every agent whose creation was ever accepted. */
  agents = new Map();
  /** The sessions whose task was accepted in a living window. */
  tasks = [];
  calls = [];
  /** The tasks that reached a session. No two have the same text. */
  prompted = new Set();
  diskChanged = false;
  /** From then on an old holder may act on a tree that is no longer the one on disk. */
  lockWasTaken = false;
  #world;
  #mounts = 0;

  constructor(world) {
    this.#world = world;
  }

  /** Not thrown, because the product would catch it. */
  expect(holds, message) {
    if (!holds) this.violations.push(message);
  }

  openSessions(window) {
    return this.sessions.filter((party) => party.window === window && !party.closed);
  }

  storedRecords() {
    const files = readParentFiles(this.#world.disk, AGENT_DIR);
    return new Map(
      files.flatMap(({ children }) => Object.values(children).map((record) => [record.sessionFile, record])),
    );
  }

  /** After a reload the root is owed no mail of the earlier life. `due` and `heard` are events of Pi's bus. */
  beginLife(window) {
    window.party = { window, path: [], unreported: [], unread: new Set(), due: [], heard: [] };
  }

  watch(window) {
    this.beginLife(window);
    for (const event of ["started", "finished"])
      window.pi.events.on(`subagents:${event}`, ({ path }) => {
        this.expect(!window.detached, `${key(path)} was announced to a detached window`);
        window.party.heard.push(`${event} ${key(path)}`);
      });
    const { registerTool, sendMessage } = window.pi.api;
    window.pi.api.registerTool = (tool) =>
      registerTool({
        ...tool,
        execute: (id, args, ...rest) =>
          this.#call(window.party, { tool: tool.name, args }, tool.execute(id, args, ...rest)),
      });
    window.pi.api.sendMessage = (letter, options) => {
      this.#receive(window.party, [letter]);
      sendMessage(letter, options);
    };
    const { mount } = window.sdk;
    window.sdk.mount = (spec, link, signal) =>
      this.#mount(window, spec, link, (watched) => mount(spec, watched, signal));
  }

  diskOperation(window, operation, path) {
    const commits = operation === "rename" || (/^(writeFile|unlink)$/.test(operation) && path.endsWith(".jsonl"));
    if (!commits || window.dead) return;
    this.diskChanged = true;
    this.expect(this.#world.holder === window, `${operation} of ${path} without the lock`);
  }

  async #mount(window, { path, history, cwd, choice }, link, mount) {
    const party = { id: `session ${++this.#mounts}`, window, path, history, cwd, unreported: [], unread: new Set() };
    const session = await mount({
      call: (call, signal) => this.#call(party, call, link.call(call, signal)),
      endTurn: async (turn) => this.#receive(party, await link.endTurn(turn)),
      dialog: async (dialog, signal) => {
        const answer = await link.dialog(dialog, signal);
        this.expect(!answer.value || window.approved === dialog.title, "a dialog was approved by nobody");
        const hasCause = window.answered === dialog.title || answer.timedOut || signal.aborted || party.signal.aborted;
        this.expect(hasCause, "a dialog was closed with no answer");
        return answer;
      },
      ...Object.fromEntries(["notify", "setStatus", "progress"].map((name) => [name, link[name].bind(link)])),
    });
    this.#opened(party);
    return {
      // The note that a fallback leaves in a report tells which session it came from.
      facts: { ...session.facts, fallback: party.id },
      steer: (text) => session.steer(text),
      run: (input, signal) => {
        if (input.letters) this.#receive(party, input.letters);
        // Any later text is its parent's answer to a question.
        else if (!party.signal) this.#accepted(party, input.task, Boolean(choice));
        party.signal = signal;
        return session.run(input, signal);
      },
      close: () => {
        const child = this.openSessions(window).find(({ owner }) => owner === party);
        this.expect(!child, `${child && key(child.path)} outlives its owner`);
        return session.close().finally(() => {
          party.closed = true;
        });
      },
    };
  }

  #opened(party) {
    const { window, path, history } = party;
    const { max_live_agents, max_depth } = this.#world.settings;
    const live = this.sessions.filter((other) => !other.closed && !other.window.dead);
    const rivals = this.lockWasTaken ? this.openSessions(window) : live;
    if (!window.dead)
      this.expect(!rivals.some((other) => other.history.sessionId === history.sessionId), `${key(path)} runs twice`);
    const latest = (depth) => this.sessions.findLast((other) => key(other.path) === key(path.slice(0, depth)))?.cwd;
    const directories = ["/work/app", ...path.slice(1).map((_, at) => latest(at + 1))];
    this.expect(
      this.lockWasTaken || directories.at(-1) === party.cwd || !directories.includes(party.cwd),
      `${key(path)} forms a cycle`,
    );
    this.sessions.push(party);
    this.expect(this.openSessions(window).length <= max_live_agents, "the live limit is passed");
    this.expect(path.length <= max_depth, "the depth limit is passed");
    this.reached.add(`depth ${path.length}`);
  }

  /** A line that the user typed in an agent's window. */
  say(window, path, line) {
    const call = { window, path: key(path), open: true };
    this.calls.push(call);
    const done = () => {
      call.open = false;
    };
    window.attachment.controls.say(path, line).then(done, done);
  }

  async #call(party, { tool, args }, pending) {
    const { window } = party;
    const path = key([...party.path, args.name]);
    const call = { window, path, open: true };
    const rivals = () => this.calls.filter((other) => other !== call && other.window === window && other.path === path);
    const earlier = rivals().length;
    const wasBusy = party.unreported.some((task) => key(task.path) === path) || rivals().some(({ open }) => open);
    this.calls.push(call);
    // The parent may be given a question before the call that asked it returns.
    if (tool === "message_parent") party.owner?.unread.add(args.message);
    const result = await pending;
    call.open = false;
    const { error, status, reason, removed, reports = [], questions = [], delegation_status } = result.details;
    this.reached.add(error?.code ?? status ?? (reason ? `wait: ${reason}` : tool));
    if (delegation_status)
      this.expect(delegation_status.liveAgents <= delegation_status.maxLiveAgents, "a status passes the live limit");
    if (error?.code === "SUBAGENT_BUSY" && tool === "ask_subagent" && !/side chat/.test(error.message))
      this.expect(wasBusy || rivals().length > earlier, `${path} has reported and is still busy`);
    if (/STORE_ERROR|HISTORY_UNAVAILABLE|START_FAILED/.test(error?.code))
      this.expect(/the disk refused/.test(error.message), `an error without a fault: ${error.message}`);
    // A foreground call can be aborted after its task was accepted.
    if (isTask({ tool, args }) && !(args.wait && error?.code === "ABORTED"))
      this.expect(
        this.prompted.has(args.prompt) === !error,
        `${path} was ${error ? "refused, and ran" : "accepted, and did not run"}`,
      );
    if (tool === "message_parent" && error) party.owner?.unread.delete(args.message);
    this.#receive(
      party,
      [...questions, ...reports].map((details) => ({ details })),
    );
    if (removed)
      for (const known of this.agents.keys()) if (`${known} > `.startsWith(`${path} > `)) this.agents.delete(known);
    return result;
  }

  #accepted(task, prompt, isNew) {
    const { window, history } = task;
    const path = key(task.path);
    if (!window.dead && !this.lockWasTaken) {
      const { state } = this.storedRecords().get(history.sessionFile) ?? {};
      this.expect(state === "running", `${path} was prompted while stored as ${state}`);
    }
    this.prompted.add(prompt);
    Object.assign(task, { prompt, isSideChat: prompt.startsWith(SIDE_CHAT) });
    if (!window.dead) this.tasks.push(task);
    window.party.due.push(`started ${path}`, `finished ${path}`);
    if (task.isSideChat) return void this.reached.add("side chat");
    task.owner = [window.party, ...this.openSessions(window)].find(
      (party) => key(party.path) === key(task.path.slice(0, -1)),
    );
    task.owner.unreported.push(task);
    if (!isNew) return;
    // While this window stalled, the one that took its lock may have removed the parent.
    const parentFile = task.owner.history?.sessionFile;
    if (this.lockWasTaken && this.agents.get(key(task.owner.path)) !== parentFile) return;
    this.expect(!this.agents.has(path), `the name ${path} was given twice`);
    this.agents.set(path, history.sessionFile);
    this.diskChanged = true;
  }

  #receive(party, letters) {
    for (const { customType, details } of letters) {
      if (customType === "subagent-reminder") {
        this.reached.add("reminder after a compaction");
        continue;
      }
      if (details.message) {
        this.reached.add("question");
        this.expect(party.unread.delete(details.message), `a question from ${details.name} that was not due`);
        continue;
      }
      const task = party.unreported.find(({ id }) => details.notes.includes(id));
      this.expect(task, `a report from ${details.name} that was not due`);
      if (!task) continue;
      party.unreported.splice(party.unreported.indexOf(task), 1);
      this.reached.add(details.outcome).add(party.path.length > 0 ? "nested report" : "report");
      this.expect(task.closed, `${key(task.path)} reported before its session closed`);
      if (details.outcome === "completed")
        this.expect(
          task.unreported.length + task.unread.size === 0,
          `${key(task.path)} completed without reading every report`,
        );
    }
    return letters;
  }
}
