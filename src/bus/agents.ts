/** The root's children as other extensions see them on the bus. An agent's id is its name. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Static, type TObject, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { quote, SubagentError } from "../model/errors.ts";
import { ENTRY, type Report } from "../model/mail.ts";
import { ISOLATIONS, THINKING_LEVELS } from "../model/role.ts";
import { type StopCause, wasStopped } from "../model/stop-cause.ts";
import { piUsage } from "../model/task.ts";
import { expectation, shown } from "../shared/checking.ts";
import { field, isRecord } from "../shared/json.ts";
import { oneLine } from "../shared/text.ts";
import { callerFacts } from "../tools/definition.ts";
import { ARGUMENTS } from "../tools/specs.ts";
import type { Order } from "../tree/commands.ts";
import type { TreeEvent } from "../tree/ports.ts";
import type { ToolCall } from "../tree/session-port.ts";
import type { Spawn } from "../tree/spawning.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import type { Method } from "./listening.ts";

/** The protocol gives a client this long to consume a result. */
const CONSUME_WITHIN_MS = 200;
const STOPPED = "Another extension stopped it.";

/** By name, the tasks under way that came over the bus. It lasts as long as the tree. */
export type Spawned = Map<string, { description: string | undefined; ended: AbortController }>;

type Ended = Pick<
  Report,
  "name" | "agentType" | "outcome" | "result" | "earlierAnswers" | "error" | "usage" | "elapsedMs"
>;

export class BusAgents {
  readonly #pi: ExtensionAPI;
  readonly #ctx: ExtensionContext;
  readonly #supervisor: Supervisor;
  readonly #spawned: Spawned;
  readonly #delayMail: (ms: number) => void;
  /** Agents spawned through this instance. Their endings are not held: a client may await one in `session_start`. */
  readonly #spawnedInThisLife = new Set<string>();
  /** Other endings wait while the session starts, since a client may begin to listen only then. */
  #held: (() => void)[] | undefined;

  constructor(
    pi: ExtensionAPI,
    ctx: ExtensionContext,
    { supervisor, spawned }: { supervisor: Supervisor; spawned: Spawned },
    delayMail: (ms: number) => void,
    isStarting: boolean,
  ) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.#supervisor = supervisor;
    this.#spawned = spawned;
    this.#delayMail = delayMail;
    this.#held = isStarting ? [] : undefined;
  }

  async serve(method: Method, request: unknown): Promise<object | undefined> {
    if (method === "spawn") return { id: await this.#spawn(spawnRequest(request, callerFacts(this.#ctx))) };
    const id = requiredText(request, "agentId");
    await (method === "stop" ? this.#stop(id) : this.#consume(id));
    return undefined;
  }

  sessionStarted(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const tell of held) tell();
  }

  /** The extra fields of `subagents:started`. Only a task whose ending will be announced has an id. */
  factsOf({ path: [id, ...below], role, isSideChat }: TreeEvent & { is: "started" }): object {
    if (id === undefined || below.length > 0 || isSideChat) return {};
    return { id, type: role, description: this.#spawned.get(id)?.description ?? id };
  }

  /** A task that is handed over goes on in another process, so it has not ended. */
  finished({
    role,
    task: { path, ending, stoppedBy, usage, isSideChat },
    result,
    earlierAnswers,
  }: TreeEvent & { is: "finished" }): void {
    const [name, ...below] = path;
    if (name === undefined || below.length > 0 || isSideChat || !ending || stoppedBy === "handover") return;
    this.ended({ name, agentType: role, ...ending, result, earlierAnswers, usage }, stoppedBy);
  }

  ended(report: Ended, stoppedBy?: StopCause): void {
    const { name: id, agentType, outcome, earlierAnswers = [], error, usage, elapsedMs } = report;
    const result = [...earlierAnswers, report.result].join("\n\n");
    const spawned = this.#spawned.get(id);
    this.#spawned.delete(id);
    spawned?.ended.abort();
    const unfinished = wasStopped({ ending: { outcome }, stoppedBy }) ? "stopped" : "aborted";
    const status = { completed: "completed", failed: "error", aborted: unfinished, incomplete: "aborted" }[outcome];
    const { input, output, cacheWrite } = usage;
    const tell = (): void => {
      if (spawned) this.#delayMail(CONSUME_WITHIN_MS);
      this.#pi.events.emit(outcome === "completed" ? "subagents:completed" : "subagents:failed", {
        ...{ id, type: agentType, description: spawned?.description ?? id, status, result, error },
        durationMs: elapsedMs,
        tokens: { input, output, total: input + output + cacheWrite },
        usage: piUsage(usage),
      });
    };
    if (this.#held && !this.#spawnedInThisLife.has(id)) this.#held.push(tell);
    else tell();
  }

  /** A client cannot know which names are taken, so it gets a numbered one and not a refusal. */
  async #spawn({
    name,
    description,
    order,
    onSpawned,
    signal = new AbortController().signal,
  }: SpawnRequest): Promise<string> {
    const taken = new Set(this.#supervisor.views().map(({ path }) => path[0]));
    for (let number = 1; ; number++) {
      const id = number === 1 ? name : `${name}-${number}`;
      if (taken.has(id) || this.#spawned.has(id)) continue;
      const ended = new AbortController();
      this.#spawned.set(id, { description, ended });
      this.#spawnedInThisLife.add(id);
      try {
        await this.#supervisor.root.create(id, order, signal);
      } catch (error) {
        this.#spawned.delete(id);
        if (error instanceof SubagentError && error.code === "SUBAGENT_NAME_EXISTS") continue;
        throw error;
      }
      const stop = (): void => void this.#supervisor.user.stopAll([id], STOPPED);
      if (signal.aborted) stop();
      else signal.addEventListener("abort", stop, { signal: ended.signal });
      // The agent is at work, whatever becomes of its client's callback.
      onSpawned(id).catch(() => undefined);
      return id;
    }
  }

  async #stop(id: string): Promise<void> {
    if (!(await this.#hasTask(id))) throw new Error(`${quote(id)} is not running.`);
    const { stuck } = await this.#supervisor.user.stopAll([id], STOPPED);
    if (stuck > 0) throw new SubagentError("SUBAGENT_BUSY", `${quote(id)} has not stopped yet.`);
  }

  /** The report is taken before the first await, so that a call from a listener is always in time. */
  async #consume(id: string): Promise<void> {
    const taken = this.#supervisor.caller.ledger.take(({ kind, name }) => kind === "report" && name === id);
    const reports = taken.flatMap((it) => (it.kind === "report" ? { sessionFile: it.sessionFile, task: it.task } : []));
    if (reports.length > 0) this.#pi.appendEntry(ENTRY.consumed, { reports });
    else if (await this.#hasTask(id)) throw new SubagentError("SUBAGENT_BUSY", `${quote(id)} is still running.`);
  }

  /** Throws if the root has no such child. */
  async #hasTask(id: string): Promise<boolean> {
    const [view] = await this.#supervisor.root.list([id]);
    return view?.live?.sideChat === false;
  }
}

// From another extension's message to an order.

const MAX_NAME = 60;

const { prompt, model } = ARGUMENTS.subagent.properties;
const REQUEST = Type.Object({ type: Type.String(), prompt });
const OPTIONS = Type.Partial(
  Type.Object({
    name: Type.String(),
    description: Type.String(),
    model,
    thinkingLevel: Type.Enum([...THINKING_LEVELS], { type: "string" }),
    maxTurns: Type.Integer({ minimum: 0 }),
    inheritContext: Type.Boolean(),
    isolation: Type.Enum([...ISOLATIONS, "off"], { type: "string" }),
    isolated: Type.Boolean(),
    cwd: Type.String(),
    // Either way the protocol's agents run in the background.
    isBackground: Type.Boolean(),
    run_in_background: Type.Boolean(),
  }),
);

interface SpawnRequest {
  name: string;
  description: string | undefined;
  order: Order & Spawn;
  signal: AbortSignal | undefined;
  onSpawned(id: string): Promise<unknown>;
}

const invalid = (message: string): SubagentError => new SubagentError("INVALID_ARGUMENT", message);

function check<Schema extends TObject>(schema: Schema, given: unknown): asserts given is Static<Schema> {
  for (const [key, wanted] of Object.entries(schema.properties)) {
    const value = field(given, key);
    if (value !== undefined && !Value.Check(wanted, value))
      throw invalid(`"${key}" must be ${expectation(wanted)}, not ${shown(value)}.`);
  }
}

function requiredText(request: unknown, key: string): string {
  const value = field(request, key);
  if (typeof value !== "string" || value.trim() === "") throw invalid(`"${key}" must be a string that is not blank.`);
  return value;
}

/** A client may send one of Pi's model objects. */
function modelText(value: unknown): unknown {
  const [provider, id] = [field(value, "provider"), field(value, "id")];
  return typeof provider === "string" && typeof id === "string" ? `${provider}/${id}` : value;
}

function optionsIn(request: unknown): Static<typeof OPTIONS> & Pick<SpawnRequest, "signal" | "onSpawned"> {
  const raw = field(request, "options") ?? {};
  if (!isRecord(raw)) throw invalid(`"options" must be an object.`);
  const isSet = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && value !== null && !(value === false && key === "bypassQueue");
  const { signal, onSpawned = () => undefined, ...given } = Object.fromEntries(Object.entries(raw).filter(isSet));
  const known = [...Object.keys(OPTIONS.properties), "signal", "onSpawned"];
  const unknown = Object.keys(given).find((key) => !known.includes(key));
  if (unknown !== undefined)
    throw invalid(`pi-subagent-tree cannot honour the option ${quote(unknown)}. It takes ${known.join(", ")}.`);
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw invalid(`"signal" must be an AbortSignal.`);
  if (typeof onSpawned !== "function") throw invalid(`"onSpawned" must be a function.`);
  const options: unknown = { ...given, model: modelText(given.model) };
  check(OPTIONS, options);
  return { ...options, signal, onSpawned: async (id) => onSpawned(id) };
}

function spawnRequest(request: unknown, root: Omit<ToolCall, "tool" | "args">): SpawnRequest {
  for (const key of REQUEST.required) requiredText(request, key);
  check(REQUEST, request);
  const { name, description, signal, onSpawned, ...options } = optionsIn(request);
  return {
    name: [name, description, request.type].map((text) => oneLine(text ?? "", MAX_NAME)).find(Boolean) ?? "agent",
    description,
    signal,
    onSpawned,
    order: {
      prompt: request.prompt,
      agentType: request.type.trim(),
      cwd: options.cwd,
      model: options.model?.trim() || undefined,
      thinking: options.thinkingLevel,
      maxTurns: options.maxTurns || undefined,
      isolation: options.isolation === "off" ? undefined : options.isolation,
      isolated: options.isolated,
      fork: options.inheritContext ? root.conversation : undefined,
      parent: { model: root.model, thinking: root.thinking },
    },
  };
}
