/**
 * The independent record. It sees only what crosses the ports (calls, results, letters, sessions and disk operations),
 * and checks each event as it happens. A `party` is a root or one mounted session.
 */

import { AGENT_DIR } from "../fakes/disk.ts";
import { readParentFiles } from "../support/entries.ts";
import { Reading } from "./reading.ts";
import { Spending } from "./spending.ts";
import { Tasks } from "./tasks.ts";
import { noteLetter } from "./wakes.ts";

const PASSED_ON = ["notify", "setStatus", "mayUseTools", "faultIn", "requestEnded", "status"];

const key = (path) => path.join(" > ");
const isTask = ({ tool, args }) => tool === "subagent" || (tool === "ask_subagent" && !args.isSteer);

export class Log {
  violations = [];
  /** The names of the outcomes and refusals that occurred. */
  reached = new Set();
  sessions = [];
  /** By path, the history of every agent whose creation was ever accepted. */
  agents = new Map();
  calls = [];
  diskChanged = false;
  /** From then on an old holder may act on a tree that is no longer the one on disk. */
  lockWasTaken = false;
  /** From then on a task may go on as a new one, and a report may come from a history, even after its notice. */
  hasContinued = false;
  /** A window has quit while its tree was kept for another session, so a resume may hand reports over. */
  hasLeft = false;
  hasSwitched = false;
  /** The root's conversation has been taken back with /tree. */
  hasGoneBack = false;
  #world;
  #mounts = 0;

  constructor(world) {
    this.#world = world;
    this.spending = new Spending(world);
    this.tasks = new Tasks(world);
    this.reading = new Reading(world);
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

  /** After a reload or a switch that stops the agents, the root is owed no mail of the earlier life. `due` and `heard` are events of Pi's bus. */
  beginLife(window) {
    window.party = { window, path: [], unreported: [], unread: new Set(), due: [], heard: [], unsure: new Set() };
  }

  watchProcess(process) {
    this.beginLife(process);
    const { mount } = process.sdk;
    process.sdk.mount = (spec, link, signal) =>
      this.#mount(process, spec, link, (watched) => mount(spec, watched, signal));
  }

  watchRoot(window, isOwnSession) {
    const { api, events, conversation } = window.pi;
    const record = conversation.record.bind(conversation);
    conversation.record = (letter) => {
      const isLost = window.losesReport && letter.customType === "subagent-report" && !this.#world.calm;
      if (!isLost) return record(letter);
      window.losesReport = false;
      this.reached.add("report lost by a failed write");
    };
    for (const event of ["started", "finished"])
      events.on(`subagents:${event}`, ({ path }) => {
        this.expect(isOwnSession, `${key(path)} was announced to another session`);
        window.party.heard.push(`${event} ${key(path)}`);
      });
    const { registerTool, sendMessage, appendUsage } = api;
    api.registerTool = (tool) =>
      registerTool({
        ...tool,
        execute: (id, args, ...rest) =>
          this.#call(window.party, { tool: tool.name, args }, tool.execute(id, args, ...rest)),
      });
    api.sendMessage = (letter, options) => {
      this.expect(isOwnSession, "a letter went to another session");
      this.tasks.receive(window.party, [letter]);
      noteLetter(window, letter, this.#world.clock.now());
      sendMessage(letter, options);
    };
    api.appendUsage = (record) => {
      this.expect(isOwnSession, "a cost went to another session");
      appendUsage(record);
    };
  }

  diskOperation(window, operation, path) {
    const commits = operation === "rename" || (/^(writeFile|unlink)$/.test(operation) && path.endsWith(".jsonl"));
    if (!commits || window.dead) return;
    // These files are for other windows, which read and write them without the lock.
    if (/\/(at-work|away)\//.test(path)) return;
    this.diskChanged = true;
    if (operation === "unlink") this.tasks.remember(path);
    this.expect(this.#world.holder === window, `${operation} of ${path} without the lock`);
  }

  async #mount(window, { path, history, cwd, choice }, link, mount) {
    const party = { id: `session ${++this.#mounts}`, window, path, history, cwd, unreported: [], unread: new Set() };
    const session = await mount({
      call: (call, signal) => this.#call(party, call, link.call(call, signal)),
      endTurn: async (turn) => {
        party.hasFailedCheck ||= turn.submitted !== undefined;
        return this.tasks.receive(party, await link.endTurn(turn));
      },
      mayRequest: async (request, signal) => {
        const wasCapped = this.spending.isCapped(party);
        const verdict = await link.mayRequest(request, signal);
        if (verdict.is === "send") this.spending.requested(party, wasCapped);
        else if (!party.signal.aborted) this.reached.add("request refused");
        return verdict;
      },
      dialog: async (dialog, signal) => {
        const answer = await link.dialog(dialog, signal);
        this.expect(!answer.value || window.approved === dialog.title, "a dialog was approved by nobody");
        const hasCause =
          window.isDetached ||
          window.answered === dialog.title ||
          answer.timedOut ||
          signal.aborted ||
          party.signal.aborted;
        this.expect(hasCause, "a dialog was closed with no answer");
        return answer;
      },
      progress: (change) => {
        this.spending.progress(party, change);
        link.progress(change);
      },
      toolEnded: (use) => {
        if (!use.label.startsWith("submit_result")) this.spending.usedTool(party);
        link.toolEnded(use);
      },
      ...Object.fromEntries(PASSED_ON.map((name) => [name, link[name].bind(link)])),
    });
    this.#opened(party);
    return {
      // The note that a fallback leaves in a report tells which session it came from.
      facts: { ...session.facts, fallback: party.id },
      steer: (text) => session.steer(text),
      record: (letters) => session.record(this.tasks.receive(party, letters)),
      run: (input, signal) => {
        if (input.letters) this.tasks.receive(party, input.letters);
        // Any later text is its parent's answer to a question.
        else if (!party.signal) this.tasks.began(party, input.task, Boolean(choice));
        if (input.task) this.spending.told(party, input.task);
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
    const { max_live_agents, max_children_per_agent, max_depth } = this.#world.settings;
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
    if (window.isMisconfigured) this.reached.add("start under faulty settings");
    this.expect(this.openSessions(window).length <= max_live_agents, "the live limit is passed");
    const siblings = this.openSessions(window).filter((it) => key(it.path.slice(0, -1)) === key(path.slice(0, -1)));
    this.expect(siblings.length <= max_children_per_agent, "the limit on children is passed");
    this.expect(path.length <= max_depth, "the depth limit is passed");
    this.reached.add(`depth ${path.length}`);
  }

  /** A line that the user typed in an agent's window. */
  say(window, { path, heading }, line) {
    const call = { window, path: key(path.slice(heading ? 1 : 0)), open: true };
    this.calls.push(call);
    const done = () => {
      call.open = false;
      const hasSession = this.openSessions(window).some((party) => key(party.path) === call.path);
      if (this.tasks.hasQueue && !hasSession) window.party.unsure.add(call.path);
    };
    window.attachment.controls.say(path, line).then(done, done);
  }

  async #call(party, { tool, args }, pending) {
    const { window } = party;
    const path = key([...party.path, args.name]);
    const call = { window, path, open: true };
    const rivals = () => this.calls.filter((other) => other !== call && other.window === window && other.path === path);
    const earlier = rivals().length;
    const wasBusy =
      this.hasContinued ||
      window.party.unsure.has(path) ||
      party.unreported.some((task) => key(task.path) === path) ||
      rivals().some(({ open }) => open);
    const wasCapped = this.spending.isCapped(party);
    const life = window.party;
    const history = this.agents.get(path);
    const isMisconfigured = party === life && window.isMisconfigured;
    this.calls.push(call);
    if (isTask({ tool, args })) this.spending.ordered(args);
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
    if (error?.code === "COST_LIMIT") this.spending.claimed(party, `${path} was refused`);
    if (/The queue is full/.test(error?.message)) this.reached.add("full queue");
    if (/would never start/.test(error?.message)) this.reached.add("refused a deadlock");
    if (isTask({ tool, args })) {
      this.expect(error || !isMisconfigured, `${path} was accepted under faulty settings`);
      this.expect(
        error || !wasCapped || !this.spending.isCapped(party) || window.dead,
        `${path} was accepted past a cap`,
      );
      this.tasks.answered(party, life, { ...args, isNew: tool === "subagent" }, result.details);
    }
    if (status === "steered") this.reading.accepted(window, history, args.prompt);
    if (tool === "message_parent" && error) party.owner?.unread.delete(args.message);
    this.tasks.receive(
      party,
      [...questions, ...reports].map((details) => ({ details })),
    );
    if (removed)
      for (const known of this.agents.keys()) if (`${known} > `.startsWith(`${path} > `)) this.agents.delete(known);
    return result;
  }
}
