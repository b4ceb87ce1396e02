/** How this package holds up as the numbers grow. Each trial resolves to a row for `judged`. */
import fs from "node:fs";
import { join } from "node:path";
import { readParentFiles } from "../test/support/entries.ts";
import { median } from "./compare.ts";
import { OURS } from "./contenders.ts";
import { pastWork } from "./past.ts";
import { census, Rig, until, withCensus } from "./rig.ts";

export const ms = (value) => `${Math.round(value)} ms`;
/** A row is `[what, figure, whether its target is met]`. One without a target leaves out the last. */
export const judged = (rows) => [
  ["What", "Measured", "Target"],
  ["---", "--:", "---"],
  ...rows.map(([what, figure, met]) => [what, figure, met === undefined ? "none" : met ? "met" : "MISSED"]),
];
const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const foreground = (tool, name) => ({ name: tool, args: { name, prompt: "Go.", wait: true } });

function trial(measure) {
  const prepare = (sandbox) => withCensus(sandbox, "reloader");
  return Rig.with({ ...OURS, prepare, settings: { toolset: "full", max_live_agents: 80 } }, measure);
}

async function besideSiblings(rig) {
  const spawn = async (name) => {
    rig.childReply = undefined;
    const time = await rig.start([OURS.call(name, "Go.")]);
    await rig.finish();
    return time;
  };
  const first = await spawn("first");
  rig.childReply = { text: "Done." };
  for (let batch = 0; batch < 5; batch++)
    await rig.turn(many(40, (n) => foreground("subagent", `sibling-${batch}-${n}`)));
  const late = median([await spawn("late-1"), await spawn("late-2"), await spawn("late-3")]);
  return [
    "A spawn beside 200 finished siblings takes at most twice the first",
    `${ms(late)} against ${ms(first)}`,
    late <= 2 * first,
  ];
}

async function eighty(rig) {
  await rig.turn();
  await census(rig);
  await rig.start(many(80, (n) => OURS.call(`agent-${n}`, "Go.")));
  const starting = (await census(rig)).stallMs;
  await rig.finish();
  const ending = (await census(rig)).stallMs;
  const figure = `${ms(starting)} as all start at once, ${ms(ending)} as all end at once`;
  return ["80 live agents stall the root for at most 100 ms", figure, Math.max(starting, ending) <= 100];
}

async function thousand(rig) {
  Object.assign(rig, { rootMs: 0, childReply: { text: "Done." } });
  for (let n = 0; n < 1000; n++) {
    await rig.turn([foreground(n < 10 ? "subagent" : "ask_subagent", `agent-${n % 10}`)]);
    for (const list of [rig.root, rig.children, rig.model.requests, rig.pi.events]) list.length = 0;
  }
  // The first count collects what the second then finds gone.
  await census(rig);
  const { sessions, retained } = await census(rig);
  return [
    "1,000 tasks in a row retain none of their sessions",
    `${retained} of ${sessions}`,
    sessions === 1000 && retained === 0,
  ];
}

async function largeReply(rig) {
  const text = "All work and no play.\n".repeat(240_000);
  await rig.start([OURS.call("a", "Go.")]);
  const began = performance.now();
  rig.children[0].reply({ text });
  const { at } = await until(() => rig.root.find(({ messages }) => messages.at(-1).text.includes("[Cut at 50 KB")));
  return ["A 5 MB reply reaches the root, cut", ms(at - began), true];
}

async function largeHistory(rig) {
  rig.childReply = { text: "Done." };
  await rig.turn([foreground("subagent", "a")]);
  const { sessionFile } = readParentFiles(fs, rig.sandbox.agentDir)[0].children.a;
  const last = JSON.parse(fs.readFileSync(sessionFile, "utf8").trim().split("\n").at(-1));
  const message = { ...last.message, content: [{ type: "text", text: "x".repeat(10_000) }] };
  const lines = many(5000, (n) =>
    JSON.stringify({ ...last, id: `m${n}`, parentId: n ? `m${n - 1}` : last.id, message }),
  );
  fs.appendFileSync(sessionFile, `${lines.join("\n")}\n`);
  const time = await rig.start([foreground("ask_subagent", "a")]);
  return [
    "An agent with a 50 MB history is asked",
    ms(time),
    /: completed\n/.test(rig.root.at(-1).messages.at(-1).text),
  ];
}

async function reloadMs(rig, times) {
  const samples = [];
  for (let n = 0; n < times; n++) {
    const began = performance.now();
    await rig.pi.send("prompt", { message: "/reloader" });
    samples.push(performance.now() - began);
  }
  return median(samples);
}

async function reloadWithEight(rig) {
  const prepare = (sandbox) => withCensus(sandbox, "reloader");
  const own = await Rig.with({ packages: [], prepare }, (bare) => reloadMs(bare, 15));
  await rig.start(many(8, (n) => OURS.call(`agent-${n}`, "Go.")));
  const ours = await reloadMs(rig, 15);
  const dropped = rig.children.filter(({ open }) => !open).length;
  return [
    "A reload with 8 live agents drops no request",
    `${dropped} dropped, ${ms(ours)} against Pi's own ${ms(own)}`,
    dropped === 0,
  ];
}

async function quitWithDetach(rig) {
  await rig.start(many(8, (n) => OURS.call(`agent-${n}`, "Go.")));
  const began = performance.now();
  await rig.pi.send("prompt", { message: "/agents detach" });
  await rig.pi.exited;
  const time = performance.now() - began;
  rig.childReply = { text: "Done." };
  await until(() => rig.children.length === 16 && rig.sandbox.detached().length === 0);
  return ["A quit that detaches 8 agents takes at most 1 s", ms(time), time <= 1000];
}

async function thousandReloads(rig) {
  await rig.start([OURS.call("a", "Go.")]);
  await reloadMs(rig, 1000);
  const { attachments } = await census(rig, "attachments");
  const what = "1,000 reloads beside a live agent retain no old Attachment";
  return [what, `${attachments - 1} retained`, attachments === 1];
}

/** As large as those of the public collections: a description of 300 characters, a tool list and a 7 KB prompt. */
function writeRoles(sandbox, count) {
  for (let n = 0; n < count; n++) {
    const folder = join(sandbox.home, "roles", `category-${n % 10}`);
    const description = `Use this agent when: task ${n} needs doing. ${"It knows the field well. ".repeat(10)}`;
    const keys = `name: role-${n}\ndescription: "${description}"\ntools: Read, Write, Edit, Bash, Glob, Grep\nmodel: sonnet\ncolor: blue`;
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(join(folder, `role-${n}.md`), `---\n${keys}\n---\n${"- Check one more thing.\n".repeat(300)}`);
  }
}

async function twoHundredRoles() {
  const start = (count) =>
    Rig.with(
      { ...OURS, prepare: (sandbox) => writeRoles(sandbox, count), settings: { role_dirs: ["~/roles"] } },
      async (rig) => {
        const schedstat = `/proc/${rig.pi.child.pid}/schedstat`;
        const cpuMs = fs.existsSync(schedstat) ? Number.parseInt(fs.readFileSync(schedstat, "utf8"), 10) / 1e6 : 0;
        await rig.turn();
        if (!JSON.stringify(rig.root[0].tools).includes(`role-${count - 1}`)) throw new Error("A role did not load");
        return { startMs: rig.startMs, cpuMs };
      },
    );
  const pairs = [];
  for (let round = 0; round < 21; round++) pairs.push([await start(1), await start(201)]);
  // Other work on the machine can hide the difference from the clock, but hardly from the time on the processor.
  const [added, cpu] = ["startMs", "cpuMs"].map((key) => median(pairs.map(([few, all]) => all[key] - few[key])));
  const figure = `${ms(added)} on ${ms(median(pairs.map(([few]) => few.startMs)))}; ${ms(cpu)} of its main thread`;
  return ["What 200 roles add to Pi's start", figure];
}

export async function growth(only = "") {
  const rows = [];
  const trials = [
    besideSiblings,
    eighty,
    thousand,
    largeReply,
    largeHistory,
    reloadWithEight,
    quitWithDetach,
    thousandReloads,
    pastWork,
    twoHundredRoles,
  ];
  for (const measure of trials.filter(({ name }) => name.toLowerCase().includes(only.toLowerCase()))) {
    console.error(`Growth: ${measure.name}`);
    rows.push(await trial(measure));
  }
  return judged(rows);
}
