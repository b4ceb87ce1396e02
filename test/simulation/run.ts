/** One seeded run: random steps with the invariants checked after each, then a calm in which everything must end. */
import * as fc from "fast-check";
import { settle } from "../fakes/clock.ts";
import { ACTIONS, quit, switchSession, wake } from "./actions.ts";
import { checkCosts, checkEndings, checkEvents } from "./endings.ts";
import { checkQueue } from "./queue.ts";
import { checkWakes } from "./wakes.ts";
import { SESSION, UNTRUSTED, World } from "./world.ts";

const plans = fc.noBias(
  fc.record({
    settings: fc.record({
      max_live_agents: fc.integer({ min: 1, max: 5 }),
      max_queued_tasks: fc.constantFrom(0, 2, 256, 256),
      max_children_per_agent: fc.constantFrom(2, 64, 64),
      max_task_cost: fc.constantFrom(undefined, undefined, undefined, 0.04),
      max_session_cost: fc.constantFrom(undefined, undefined, undefined, 0.02, 0.06),
      max_depth: fc.integer({ min: 1, max: 3 }),
      on_reload: fc.constantFrom("keep", "keep", "stop"),
      on_switch: fc.constant("keep"),
      on_usage_limit: fc.constantFrom("stop", "wait"),
      on_quit: fc.constantFrom("stop", "detach"),
    }),
    userContinues: fc.boolean(),
    fansOut: fc.boolean(),
    // Each of these ends much work early, so a seed has at most one.
    trouble: fc.constantFrom("none", "none", "checks", "disks", "settings", "going back", "kills"),
    parkEvery: fc.constantFrom(1, 3, 7, 17, 17),
    steps: fc.array(fc.nat(), { maxLength: 200, size: "max" }),
  }),
);

function check(world) {
  const { log } = world;
  for (const window of world.windows.filter(({ dead }) => !dead)) {
    const dialogs = window.screen.openDialogs;
    log.expect(dialogs.length <= 1, "two dialogs show at once");
    log.expect(!dialogs[0]?.title.endsWith(`] ${window.answered}`), "a dialog was shown again after its answer");
    // With nothing of its own parked, a window has no Execution that is between two steps of opening or closing.
    if (window.ended || window.replacing || world.parked.some((operation) => operation.window === window)) continue;
    checkQueue(world, window);
    checkWakes(world, window);
  }
  log.expect(!world.reads.splice(0).some((path) => path.startsWith(UNTRUSTED)), "an untrusted project was read");
  if (log.diskChanged) {
    const stored = log.storedRecords();
    for (const [path, file] of log.agents)
      log.expect(stored.has(file) && world.disk.existsSync(file), `${path} is lost`);
    log.diskChanged = false;
  }
  if (log.violations.length > 0) throw new Error(log.violations[0]);
}

/** Takes one action, chosen by the digits of `choice`. Returns its name. */
async function step(world, choice) {
  let state = choice;
  const fraction = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const pick = (list) => list[Math.floor(fraction() * list.length)];
  const possible = Object.entries(ACTIONS)
    .filter(([, { trouble }]) => !trouble || trouble === world.trouble)
    .map(([name, action]) => ({ name, ...action, targets: action.targets(world) }))
    .filter(({ targets }) => targets.length > 0);
  let rest = fraction() * possible.reduce((sum, { weight }) => sum + weight, 0);
  const { name, targets, act } = possible.find(({ weight }) => {
    rest -= weight;
    return rest < 0;
  });
  const target = pick(targets);
  await act(target, world, pick);
  await settle();
  return `${name} ${target.agent ?? target.name ?? ""} ${target.path ?? ""}`.trim();
}

/** Stops the faults and lets every model answer, until nothing is left to do. */
async function calm(world) {
  world.calm = true;
  for (const window of world.windows) if (window.stalled) wake(window, world);
  for (let round = 0; round < 100; round++) {
    for (const detached of world.detached) void detached.boot();
    const away = world.open.filter(({ session, replacing }) => session !== SESSION || replacing);
    for (const window of away) if (!window.replacing) switchSession(window, world);
    const requests = world.windows.flatMap(({ model }) => model.requests.filter(({ open }) => open));
    if (round > 0 && away.length + requests.length + world.parked.length + world.clock.timers.size === 0) return;
    for (const operation of [...world.parked]) world.release(operation);
    for (const request of requests) request.reply({ text: "Done." });
    await world.clock.advance(requests.length > 0 || round === 0 ? 0 : 200_000);
    check(world);
  }
  throw new Error("the tree does not come to rest");
}

/** The root asks the first agent on the path, which asks the second, and so on. Then all of them answer. */
async function ask(world, window, path) {
  const { pi, sdk } = window;
  await window.prompt("Ask.");
  await settle();
  for (const [depth, name] of path.entries()) {
    const before = sdk.sessions.length;
    const latest = () => pi.model.of(path.slice(0, depth).join(" > ") || "root").at(-1);
    latest().reply({ calls: [{ name: "ask_subagent", args: { name, prompt: world.uniqueText() } }] });
    await settle();
    if (sdk.sessions.length === before) throw new Error(`${name} cannot be asked: ${latest().messages.at(-1).text}`);
  }
  await calm(world);
}

async function finish(world) {
  const { log } = world;
  await calm(world);
  // A window that lost its lock holds the root's mail until the user writes.
  if (log.lockWasTaken) for (const window of world.open) await ask(world, window, []);
  for (const { party, attachment } of world.open) {
    const owed = party.unreported.find(({ wasHandedOver }) => !wasHandedOver);
    log.expect(!owed, `the root has no report from ${owed?.path}`);
    log.expect(party.unread.size === 0, "a question never reached the root");
    log.expect(attachment?.supervisor.quiet ?? true, "the tree is not quiet");
    checkEvents(log, party);
  }
  for (const window of world.open) quit(window, world);
  await calm(world);

  // A crash before the owner file is written leaves a lock that can be taken over only once it is stale.
  if (!world.holder) world.dateLock(0);
  world.configure({ ...world.settings, max_task_cost: undefined, max_session_cost: undefined });
  const heir = world.openWindow();
  await calm(world);
  await ask(world, heir, []);
  // An agent that was stored just before a crash is known to the log only by its children.
  const withAncestors = (path) => path.split(" > ").map((_, at, names) => names.slice(0, at + 1).join(" > "));
  const paths = [...new Set([...log.agents.keys()].flatMap(withAncestors))];
  // Asking an agent takes a slot for it and for each one above it.
  for (const path of paths.filter((it) => it.split(" > ").length <= world.settings.max_live_agents)) {
    await ask(world, heir, path.split(" > "));
    log.reading.check(path, log.agents.get(path), heir.model.of(path).at(-1));
  }
  checkEndings(world, heir);
  checkCosts(world, SESSION.sessionFile);
  quit(heir, world);
  await calm(world);
  log.expect(!world.holder || world.holder.dead, "the lock is still held");
  log.expect(
    log.calls.every(({ open }) => !open),
    "a call never returned",
  );
  for (const { pi, sdk, ended } of world.processes)
    log.expect(ended && (pi?.listeners ?? 0) + sdk.open.length === 0, "a window left something");
  check(world);
}

async function run(plan, reached) {
  const world = new World(plan);
  const story = [];
  const unhandled = (error) => world.log.violations.push(`unhandled rejection: ${error?.stack}`);
  process.on("unhandledRejection", unhandled);
  try {
    world.openWindow();
    for (const choice of plan.steps) {
      story.push(await step(world, choice));
      check(world);
    }
    story.push("the faults stop");
    await finish(world);
    for (const name of world.log.reached) reached.set(name, (reached.get(name) ?? 0) + 1);
  } catch (error) {
    throw new Error(`${error.message}\nafter ${story.length} steps:\n  ${story.join("\n  ")}`, { cause: error });
  } finally {
    process.off("unhandledRejection", unhandled);
  }
}

/** Resolves to the failure of a seed, if it has one. `reached` counts the seeds that got to each rare path. */
export async function simulate(seed, reached) {
  const property = fc.property(plans, (plan) => run(plan, reached));
  return fc.assert(property, { seed, numRuns: 1, endOnFailure: true }).then(
    () => undefined,
    (error) => error.cause ?? error,
  );
}
