/** What can happen next. Each action lists its `targets`; the seed picks an action by weight, then a target. One with
 * a `trouble` happens only in the seeds that have that. */

import { settle } from "../fakes/clock.ts";
import { queuedIn } from "./queue.ts";
import { SIDE_CHAT } from "./tasks.ts";
import { OTHER_SESSION, SESSION } from "./world.ts";

const NAMES = ["a", "b", "c"];
const CAPS = [undefined, undefined, undefined, undefined, 0.01, 0.03];

/** Checking any value against it overflows the stack. */
const ENDLESS_SCHEMA = { type: "object", properties: { a: { type: "null", allOf: [{ $ref: "#/properties/a" }] } } };

const awake = (world) => world.open.filter(({ stalled }) => !stalled);
/** Between two lives of the extension the user cannot act. */
const attended = (world) => awake(world).filter(({ replacing }) => !replacing);
const atHome = (world) => attended(world).filter(({ session }) => session === SESSION);
const writable = (world) => atHome(world).filter(({ compacting }) => !compacting);
// A detached Pi has the model of the window that started it, whose root is gone.
const requests = (world) =>
  [...new Set([...awake(world), ...world.detached].map(({ model }) => model))].flatMap((model) =>
    model.requests.filter(
      ({ open, agent }) => open && (agent !== "root" || awake(world).some((it) => it.model === model)),
    ),
  );
const callers = (world) => requests(world).filter(({ tools }) => tools.some(({ name }) => name === "subagent"));
const children = (world) => requests(world).filter(({ agent }) => agent !== "root" && agent !== "summarizer");
const agents = (world) =>
  attended(world).flatMap((window) =>
    (window.attachment?.controls.views() ?? []).map(({ path, heading, status }) => ({ window, path, heading, status })),
  );
const userMessagesIn = ({ pi }) => pi.conversation.entries.filter(({ message }) => message?.role === "user");
const childrenOf = ({ agent }, world) =>
  agents(world).flatMap(({ path, status }) =>
    (path.slice(0, -1).join(" > ") || "root") === agent && /working|queued/.test(status) ? path.at(-1) : [],
  );
const parked = (world) => world.parked.filter(({ window }) => !window.stalled);

/** Tool calls that a model may make, from `pick`, which chooses one of a list. */
const CALLS = {
  create: (pick, prompt, trouble) => ({
    name: "subagent",
    args: {
      name: pick(NAMES),
      prompt,
      wait: pick([false, false, false, true]),
      max_cost: pick(CAPS),
      output_schema: trouble === "checks" ? pick([undefined, ENDLESS_SCHEMA]) : undefined,
      agent_type: pick(["lead", "lead", "general", "hasty"]),
      cwd: pick(["", "", "", "", "/work/lib", "/work/app", "/work/stranger"]),
    },
  }),
  ask: (pick, prompt) => ({
    name: "ask_subagent",
    args: { name: pick(NAMES), prompt, wait: pick([false, false, true]), max_cost: pick(CAPS) },
  }),
  stop: (pick) => ({ name: "stop_subagent", args: { name: pick(NAMES), remove: pick([false, false, true]) } }),
  wait: (pick) => ({
    name: "wait_subagents",
    args: { until: pick(["any", "all"]), timeout_ms: pick([null, 100, 1000]) },
  }),
  steer: (pick, prompt) => ({
    name: "ask_subagent",
    args: { name: pick(NAMES), prompt: `Turn: ${prompt}`, isSteer: true },
  }),
};

function callTools(request, world, pick) {
  const kinds = ["create", "create", "create", "create", "ask", ...Object.keys(CALLS)];
  request.reply({
    calls: Array.from({ length: pick([1, 1, 2, 3]) }, () =>
      CALLS[pick(kinds)](pick, world.uniqueText(), world.trouble),
    ),
  });
}

/** More tasks than there are slots, in calls that little else can refuse. */
function fanOut(request, world, pick) {
  const elsewhere = request.agent === "root" ? "/work/lib" : "/work/app";
  const call = (name) => {
    const { args } = CALLS.create(pick, world.uniqueText());
    return { name: "subagent", args: { ...args, name, cwd: name === "d" ? elsewhere : "" } };
  };
  request.reply({ calls: [...NAMES, "d"].map(call) });
}

/** A lease cannot guard the instant between its check and the one write that follows, so no stall begins there. */
function stallable(world) {
  const window = world.holder;
  const writing = world.parked.some(
    (it) =>
      (it.window === window && /rename|unlink|writeFile/.test(it.name) && !it.path.endsWith(".tmp")) ||
      it.name === "rename",
  );
  return awake(world).includes(window) && !writing ? [window] : [];
}

export function wake(window, world) {
  window.stalled = false;
  if (world.holder === window) world.dateLock(new Date());
}

function noteQueue(what, window, world) {
  if (queuedIn(window).length > 0) world.log.reached.add(`${what} with a queue`);
}

/** A reload or a switch. `stops` says that the root is then owed nothing of its earlier life. */
function replace(window, world, what, how, stops) {
  if (world.log.openSessions(window).length > 0) world.log.reached.add(`${what} in mid-task`);
  noteQueue(what, window, world);
  window.isMisconfigured = false;
  const wasMisconfigured = world.isMisconfigured;
  window.replacing = how().then(() => {
    window.isMisconfigured = wasMisconfigured && world.isMisconfigured;
    window.replacing = undefined;
  });
  if (stops) void window.root.close().then(() => world.log.beginLife(window));
}

export function switchSession(window, world) {
  const isLeaving = window.session === SESSION;
  world.log.hasSwitched = true;
  const how = () => window.switchTo(isLeaving ? OTHER_SESSION : SESSION);
  replace(window, world, isLeaving ? "switch" : "return", how, false);
}

export function quit(window, world) {
  world.log.hasLeft ||= window.session !== SESSION;
  world.log.hasContinued ||= world.settings.on_quit === "detach" && !world.calm;
  noteQueue(world.settings.on_quit === "detach" ? "detach" : "quit", window, world);
  window.quitting = window.quit();
}

function kill(window, world) {
  world.log.reached.add(world.log.openSessions(window).length > 0 ? "crash in mid-task" : "crash");
  noteQueue("crash", window, world);
  window.stalled = false;
  window.kill();
  for (const operation of world.parked.filter((it) => it.window === window)) world.release(operation);
}

function continueAll(window, world) {
  world.log.hasContinued = true;
  void window.prompt("/agents continue");
}

const reload = (window, world) =>
  replace(window, world, "reload", () => window.reload(), world.settings.on_reload === "stop");
const stop = ({ window, path }) => void window.attachment.controls.stop(path);

async function toRest(world) {
  for (await settle(); parked(world).length > 0; await settle()) world.release(parked(world)[0]);
}

export const ACTIONS = {
  "an operation completes": { weight: 60, targets: parked, act: (operation, world) => world.release(operation) },
  "an operation fails": {
    weight: 3,
    targets: (world) => parked(world).filter(({ name }) => name !== "input" && name !== "reloading"),
    act: (operation, world) => world.release(operation, true),
  },
  "a run throws": {
    weight: 12,
    targets: (world) => parked(world).filter(({ name }) => name === "settling"),
    act(operation, world) {
      world.log.reached.add("a run throws");
      world.release(operation, true);
    },
  },
  "the user writes": {
    weight: 20,
    targets: (world) => writable(world).filter((window) => window.isIdle()),
    act: (window) => void window.prompt("Go on."),
  },
  "the user presses Esc": { weight: 1, targets: attended, act: (window) => void window.escape() },
  "a model delegates": { weight: 30, targets: callers, act: callTools },
  "a model fans out": { weight: 25, targets: (world) => (world.fansOut ? callers(world) : []), act: fanOut },
  "a model answers": { weight: 25, targets: requests, act: (request) => request.reply({ text: "Done." }) },
  "a batch reports one by one to a root that only waits": {
    weight: 3,
    targets: (world) => (world.fansOut ? callers(world).filter(({ agent }) => agent === "root") : []),
    async act(request, world, pick) {
      const call = (name) => ({ name: "subagent", args: { name, prompt: world.uniqueText() } });
      request.reply({ calls: ["w", "x", "y"].map(call) });
      for (const agent of ["root", "w", "root", "x"]) {
        await toRest(world);
        for (const open of requests(world)) if (open.agent === agent) open.reply({ text: "Done." });
      }
      await toRest(world);
      await world.clock.advance(pick([0, 0, 250_000]));
    },
  },
  "a provider fails": { weight: 2, targets: requests, act: (request) => request.reply({ error: "Overloaded" }) },
  "a provider's limit is reached": {
    weight: 2,
    targets: children,
    act(request, world, pick) {
      const limit = pick(["rate", "rate", "usage"]);
      world.log.reached.add(`${limit} limit`);
      request.reply({ limit, seconds: pick([undefined, 1, 30]) });
    },
  },
  "a reply is billed and fails": {
    weight: 2,
    targets: children,
    act: (request) => request.reply({ error: "Overloaded", isBilled: true }),
  },
  "a check throws": {
    weight: 15,
    targets: (world) => children(world).filter(({ tools }) => tools.some(({ name }) => name === "submit_result")),
    act(request, world) {
      world.log.reached.add("a check throws");
      request.reply({ calls: ["submit_result", "bash"].map((name) => ({ name, args: { a: null } })) });
    },
  },
  "a model steers": {
    weight: 4,
    targets: (world) => callers(world).filter((request) => childrenOf(request, world).length > 0),
    act(request, world, pick) {
      const { name, args } = CALLS.steer(pick, world.uniqueText());
      request.reply({ calls: [{ name, args: { ...args, name: pick(childrenOf(request, world)) } }] });
    },
  },
  "the store fills up": {
    weight: 2,
    trouble: "disks",
    targets: (world) => [world],
    act: (world) => Object.assign(world, { isFull: true }),
  },
  "the store has room again": {
    weight: 20,
    targets: (world) => (world.isFull ? [world] : []),
    act: (world) => Object.assign(world, { isFull: false }),
  },
  "the root's session fills up": {
    weight: 4,
    trouble: "disks",
    targets: atHome,
    act: (window) => Object.assign(window, { losesReport: true }),
  },
  "the user makes a typo in the settings, and reloads": {
    weight: 60,
    trouble: "settings",
    targets: (world) => writable(world).filter((window) => queuedIn(window).length > 0),
    async act(window, world) {
      world.misconfigure();
      void window.escape();
      await settle();
      if (window.isIdle()) reload(window, world);
      await toRest(world);
      // Free a slot, so that a queued task starts under the faulty file.
      for (const request of children(world)) request.reply({ text: "Done." });
    },
  },
  "the user mends the settings": {
    weight: 3,
    targets: (world) => (world.isMisconfigured && !world.open.some(({ replacing }) => replacing) ? [world] : []),
    act: (world) => world.configure(world.settings),
  },
  "the user goes back with /tree": {
    weight: 10,
    trouble: "going back",
    targets: (world) => writable(world).filter((window) => window.isIdle() && userMessagesIn(window).length > 0),
    act(window, world, pick) {
      world.log.hasGoneBack = true;
      void window.goBackTo(pick(userMessagesIn(window).slice(-3)).id);
    },
  },
  "a child works": {
    weight: 3,
    targets: children,
    act: (request) => request.reply({ calls: [{ name: "work", args: {} }] }),
  },
  "a child writes to its parent": {
    weight: 4,
    targets: children,
    act: (request, world) =>
      request.reply({ calls: [{ name: "message_parent", args: { message: world.uniqueText() } }] }),
  },
  "the user writes to an agent": {
    weight: 5,
    targets: agents,
    act: ({ window, ...view }, world, pick) =>
      world.log.say(window, view, `${pick([SIDE_CHAT, SIDE_CHAT, "/continue"])} ${world.uniqueText()}`),
  },
  "the user stops an agent": { weight: 1, targets: agents, act: stop },
  "the user stops a queued agent": {
    weight: 3,
    targets: (world) => agents(world).filter(({ status }) => status === "queued"),
    act: stop,
  },
  "the user interrupts the root": { weight: 2, targets: writable, act: (window) => void window.prompt("And this.") },
  "a child asks the user": {
    weight: 3,
    targets: children,
    act: (request, world) =>
      request.reply({ calls: [{ name: "ui", args: { method: "confirm", args: [`${world.uniqueText()}?`, ""] } }] }),
  },
  "the user answers a dialog": {
    weight: 8,
    targets: (world) => awake(world).filter(({ screen }) => screen.openDialogs.length > 0),
    act(window, world, pick) {
      const [dialog] = window.screen.openDialogs;
      const answer = pick([true, false, undefined]);
      window.answered = dialog.title.replace(/^\[.*?\] /, "");
      window.approved = answer && window.answered;
      if (window.session !== SESSION) world.log.reached.add("dialog in another session");
      dialog.answer(answer);
    },
  },
  "the user reloads": {
    weight: 3,
    // Pi refuses a reload while the root is at work.
    targets: (world) => writable(world).filter((window) => window.isIdle()),
    act: reload,
  },
  "the user switches session": {
    weight: 2,
    targets: (world) => writable(world).filter((window) => window.attachment?.supervisor.slots.count > 0),
    act: switchSession,
  },
  "the user returns": {
    weight: 5,
    targets: (world) => attended(world).filter(({ session }) => session !== SESSION),
    act: switchSession,
  },
  "the user continues": {
    weight: 2,
    targets: (world) => (world.userContinues ? writable(world) : []),
    act: continueAll,
  },
  "a detached Pi boots": {
    weight: 30,
    targets: (world) => world.detached.filter(({ isBooted }) => !isBooted),
    act: (detached) => void detached.boot(),
  },
  "the user compacts the root": {
    weight: 1,
    targets: writable,
    act(window, world) {
      if (world.log.openSessions(window).length > 0) world.log.reached.add("compaction in mid-task");
      window.compacting = window.compact().finally(() => {
        window.compacting = undefined;
      });
    },
  },
  "time passes": { weight: 4, targets: () => [100, 100, 1000, 6000], act: (ms, world) => world.clock.advance(ms) },
  "a window opens": {
    weight: 5,
    // A new window would take the tree back before most detached Pis had done anything.
    targets: (world) => (world.open.length < (world.detached.length > 0 ? 1 : 2) ? [world] : []),
    act: (world) => void world.openWindow(),
  },
  "a window quits": { weight: 0.4, targets: attended, act: quit },
  "a window quits and detaches": {
    weight: 2,
    targets: (world) =>
      world.settings.on_quit === "detach" ? attended(world).filter((it) => it === world.holder) : [],
    act: quit,
  },
  "a window with a queue is reloaded": {
    weight: 25,
    targets: (world) => writable(world).filter((window) => window.isIdle() && queuedIn(window).length > 0),
    act: reload,
  },
  "a window with a queue is quit or killed": {
    weight: 1.5,
    targets: (world) => writable(world).filter((window) => queuedIn(window).length > 0),
    act: (window, world, pick) => pick([quit, quit, kill])(window, world),
  },
  "a window is killed while a lead's child is spending": {
    weight: 40,
    trouble: "kills",
    targets: (world) =>
      writable(world).filter((it) =>
        world.log.openSessions(it).some(({ path, paidAndStored }) => path[1] && paidAndStored),
      ),
    act: kill,
  },
  "a lead's child works": {
    weight: 40,
    trouble: "kills",
    targets: (world) => children(world).filter(({ agent }) => agent.includes(" > ")),
    act: (request) => request.reply({ calls: [{ name: "bash", args: {} }] }),
  },
  "the user continues what was killed": {
    weight: 40,
    trouble: "kills",
    targets: (world) =>
      agents(world).filter(({ status, window }) => status === "interrupted" && writable(world).includes(window)),
    act: ({ window }, world) => continueAll(window, world),
  },
  "a window is killed": {
    weight: 0.6,
    targets: (world) => world.processes.filter(({ dead, ended, replacing }) => !dead && !ended && !replacing),
    act: kill,
  },
  "the lock's holder stalls until its lock is stale": {
    weight: 1,
    targets: stallable,
    act(window, world) {
      window.stalled = true;
      world.log.lockWasTaken = true;
      world.dateLock(0);
    },
  },
  "a stalled window wakes": {
    weight: 6,
    targets: (world) => world.windows.filter(({ stalled }) => stalled),
    act: wake,
  },
};
