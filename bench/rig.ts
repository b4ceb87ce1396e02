/** One real Pi over RPC, with a scripted model that notes when each request comes. */
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../test/support/eventually.ts";
import { ScriptedModel } from "../test/support/model.ts";
import { RpcPi } from "../test/support/pi-process.ts";
import { REPOSITORY, Sandbox } from "../test/support/sandbox.ts";
import { serveModel } from "../test/support/server.ts";

const PROMPT = "Get to work.";
const PIECES = 10;

const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, "utf8") : "");

export const until = (condition) =>
  eventually(() => condition() || Promise.reject(new Error(`Timed out waiting for ${condition}`)), 120_000);

/** Installs the extension that `census` asks, and any other of these fixtures. */
export function withCensus(sandbox, ...others) {
  sandbox.env.NODE_OPTIONS = "--expose-gc";
  const extensions = ["census", ...others].map((name) => join(REPOSITORY, `test/fixtures/${name}.ts`));
  sandbox.merge("settings.json", { extensions });
}

export async function census(rig, of = "stalls") {
  await rig.pi.send("prompt", { message: `/census ${of}` });
  return JSON.parse(rig.pi.events.findLast(({ method }) => method === "notify").message);
}

export class Rig {
  model = new ScriptedModel();
  root = [];
  children = [];
  /** How long the root's model takes for a reply. */
  rootMs = 200;
  /** If set, a reply with calls starts at once, and takes this long to stream each. */
  callMs;
  rootText = "ok";
  /** A child's reply, or a function of its request. Without one, its request stays open. */
  childReply;
  #calls;

  /** Runs `measure` on a new Pi, and cleans up after it. */
  static async with({ packages, settings, prepare }, measure) {
    const rig = new Rig();
    const server = await serveModel(rig.model);
    rig.sandbox = new Sandbox(server.url, { packages });
    if (settings) rig.sandbox.merge("subagents/setting.json", settings);
    prepare?.(rig.sandbox);
    rig.model.script = (request) => rig.#answer(request);
    const began = performance.now();
    rig.pi = new RpcPi(rig.sandbox);
    try {
      await rig.pi.send("get_state");
      rig.startMs = performance.now() - began;
      return await measure(rig);
    } finally {
      await Promise.race([rig.pi.quit(), sleep(10_000, undefined, { ref: false })]);
      await rig.pi.kill();
      server.close();
      // A peer's child can outlive Pi, and still be writing there.
      await eventually(() => rig.sandbox.remove());
    }
  }

  async #answer(request) {
    request.at = performance.now();
    const isRoot = request.messages.some(({ role, text }) => role === "user" && text.startsWith(PROMPT));
    (isRoot ? this.root : this.children).push(request);
    if (!isRoot) return typeof this.childReply === "function" ? this.childReply(request) : this.childReply;
    const calls = this.#calls;
    this.#calls = undefined;
    if (calls && this.callMs) return this.#stream(request, calls);
    await sleep(this.rootMs);
    if (calls) this.calledAt = performance.now();
    return calls ? { calls } : { text: this.rootText };
  }

  async #stream(request, calls) {
    for (const { name, args } of calls) {
      const json = JSON.stringify(args);
      const cut = (piece) => Math.round((json.length * piece) / PIECES);
      request.stream({ name });
      for (let piece = 0; piece < PIECES; piece++) {
        await sleep(this.callMs / PIECES);
        request.stream({ json: json.slice(cut(piece), cut(piece + 1)) });
      }
    }
    this.calledAt = performance.now();
    return {};
  }

  /** Has the root's model make these calls, if any, and waits for its run to end. */
  async turn(calls?) {
    const settled = () => this.pi.events.filter(({ type }) => type === "agent_settled").length;
    // Pi refuses a prompt while it is still answering a report.
    await until(
      () => this.pi.events.findLast(({ type }) => /^agent_(start|settled)$/.test(type))?.type !== "agent_start",
    );
    const before = settled();
    this.#calls = calls;
    await this.pi.send("prompt", { message: PROMPT });
    await until(() => settled() > before);
  }

  /** Resolves to the time from the end of the reply with the calls to the last of the children's first requests. */
  async start(calls) {
    const before = this.children.length;
    await this.turn(calls);
    await until(() => this.children.length >= before + calls.length);
    return this.children.at(-1).at - this.calledAt;
  }

  /** Ends every open child at once. Resolves to the time until the root's next request, and its number of requests. */
  async finish(silenceMs = 1500) {
    const before = this.root.length;
    const endedAt = performance.now();
    for (const request of this.children.filter(({ open }) => open)) request.reply({ text: "Finished." });
    await until(() => this.root.length > before);
    // Only a long silence shows that no more will come.
    await until(() => performance.now() - this.root.at(-1).at > this.rootMs + silenceMs);
    return { reportMs: this.root[before].at - endedAt, calls: this.root.length - before };
  }

  /** Pi and every process below it. Undefined without Linux's /proc. */
  get pids() {
    const below = (pid) =>
      fs
        .readdirSync(`/proc/${pid}/task`)
        .flatMap((task) => read(`/proc/${pid}/task/${task}/children`).match(/\d+/g) ?? []);
    const tree = (pid) => [pid, ...below(pid).flatMap(tree)];
    return fs.existsSync("/proc/self/smaps_rollup") ? tree(this.pi.child.pid) : undefined;
  }

  /** What Pi's own process has used so far. Linux counts it in hundredths of a second. */
  get cpuMs() {
    const [user, system] = read(`/proc/${this.pi.child.pid}/stat`).split(") ").at(-1).split(" ").slice(11, 13);
    return 10 * (Number(user) + Number(system));
  }

  /** Their proportional set size, in MB. */
  get memory() {
    const kilobytes = (pid) => Number(/^Pss:\s+(\d+)/m.exec(read(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0);
    return this.pids?.reduce((sum, pid) => sum + kilobytes(pid) / 1024, 0);
  }
}
