/** What can happen next. Each action lists its `targets`; the seed picks an action by weight, then a target. */
import { SIDE_CHAT } from "./log.ts";

const NAMES = ["a", "b", "c"];

const awake = (world) => world.open.filter(({ stalled }) => !stalled);
/** Between two Attachments nobody sees the tree, so neither the user nor the root's model acts on it. */
const attended = (world) => awake(world).filter(({ detached, reloading }) => !detached && !reloading);
const writable = (world) => attended(world).filter(({ compacting }) => !compacting);
const requests = (world) =>
  awake(world).flatMap(({ pi, detached }) =>
    pi.model.requests.filter(({ open, agent }) => open && !(detached && agent === "root")),
  );
const callers = (world) => requests(world).filter(({ tools }) => tools.some(({ name }) => name === "subagent"));
const children = (world) => requests(world).filter(({ agent }) => agent !== "root" && agent !== "summarizer");
const agents = (world) =>
  attended(world).flatMap((window) =>
    (window.attachment?.controls.views() ?? []).map(({ path }) => ({ window, path })),
  );
const parked = (world) => world.parked.filter(({ window }) => !window.stalled);

/** Tool calls that a model may make, from `pick`, which chooses one of a list. */
const CALLS = {
  create: (pick, prompt) => ({
    name: "subagent",
    args: {
      name: pick(NAMES),
      prompt,
      wait: pick([false, false, false, true]),
      agent_type: pick(["lead", "lead", "general", "hasty"]),
      cwd: pick(["", "", "", "", "/work/lib", "/work/app", "/work/stranger"]),
    },
  }),
  ask: (pick, prompt) => ({
    name: "ask_subagent",
    args: { name: pick(NAMES), prompt, wait: pick([false, false, true]) },
  }),
  stop: (pick) => ({ name: "stop_subagent", args: { name: pick(NAMES), remove: pick([false, false, true]) } }),
  wait: (pick) => ({
    name: "wait_subagents",
    args: { until: pick(["any", "all"]), timeout_ms: pick([null, 100, 1000]) },
  }),
  steer: (pick) => ({ name: "ask_subagent", args: { name: pick(NAMES), prompt: "Turn.", isSteer: true } }),
};

function callTools(request, world, pick) {
  const kinds = ["create", "create", "create", "create", "ask", ...Object.keys(CALLS)];
  request.reply({
    calls: Array.from({ length: pick([1, 1, 2, 3]) }, () => CALLS[pick(kinds)](pick, world.uniqueText())),
  });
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

export function attach(window, world) {
  const { attachment, party } = window;
  const before = party.heard.length;
  window.detached = false;
  attachment.supervisor.attach(attachment);
  if (party.heard.length > before) world.log.reached.add("event after a detach");
}

export function quit(window) {
  window.quitting = window.quit();
}

export const ACTIONS = {
  "an operation completes": { weight: 120, targets: parked, act: (operation, world) => world.release(operation) },
  "an operation fails": {
    weight: 3,
    targets: (world) => parked(world).filter(({ name }) => name !== "input"),
    act(operation, world) {
      if (operation.name === "settling") world.log.reached.add("a run throws");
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
  "a model answers": { weight: 25, targets: requests, act: (request) => request.reply({ text: "Done." }) },
  "a provider fails": { weight: 2, targets: requests, act: (request) => request.reply({ error: "Overloaded" }) },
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
    act: ({ window, path }, world, pick) =>
      world.log.say(window, path, `${pick([SIDE_CHAT, SIDE_CHAT, "/continue"])} ${world.uniqueText()}`),
  },
  "the user stops an agent": {
    weight: 1,
    targets: agents,
    act: ({ window, path }) => void window.attachment.controls.stop(path),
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
      if (window.screen.dialogs.filter(({ title }) => title === dialog.title).length > 1)
        world.log.reached.add("dialog shown again");
      dialog.answer(answer);
    },
  },
  "the user reloads": {
    weight: 1,
    // Pi refuses a reload while the root is at work.
    targets: (world) => writable(world).filter((window) => window.isIdle()),
    act(window, world) {
      if (world.log.openSessions(window).length > 0) world.log.reached.add("reload in mid-task");
      window.reloading = window.root;
      window.prompt("/reload");
    },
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
  "a window detaches": {
    weight: 3,
    targets: (world) => attended(world).filter((window) => window.attachment?.supervisor.liveCount > 0),
    act(window) {
      window.detached = true;
      window.attachment.supervisor.detach();
    },
  },
  "a window attaches again": {
    weight: 12,
    targets: (world) => awake(world).filter(({ detached }) => detached),
    act: attach,
  },
  "time passes": { weight: 4, targets: () => [100, 100, 1000, 6000], act: (ms, world) => world.clock.advance(ms) },
  "a window opens": {
    weight: 5,
    targets: (world) => (world.open.length < 2 ? [world] : []),
    act: (world) => void world.openWindow(),
  },
  "a window quits": { weight: 0.4, targets: attended, act: quit },
  "a window is killed": {
    weight: 0.6,
    targets: (world) => world.windows.filter(({ dead, ended, reloading }) => !dead && !ended && !reloading),
    act(window, world) {
      world.log.reached.add(world.log.openSessions(window).length > 0 ? "crash in mid-task" : "crash");
      window.stalled = false;
      window.kill();
      for (const operation of world.parked.filter((it) => it.window === window)) world.release(operation);
    },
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
