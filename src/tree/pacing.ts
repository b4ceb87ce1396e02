/** What each provider allows a tree's agents at this moment, as learned from the requests that it has refused. */
import { type Static, Type } from "@sinclair/typebox";
import { type ModelRef, nameOf } from "../model/agent.ts";
import type { Clock } from "../shared/async.ts";
import type { ProviderLimit, Refusal } from "./session-port.ts";

/** The wait after a model's first refusal, which doubles up to the longest, and how many in a row we accept. */
const BACK_OFF = {
  /** Five minutes in all. After that it counts as a usage limit. */
  rate: { firstMs: 2_000, longestMs: 60_000, refusals: 9 },
  /** A day in all. */
  usage: { firstMs: 60_000, longestMs: 1_800_000, refusals: 52 },
};

/** A refusal stalls every agent. Trying more at once only after this many times that stall keeps the loss small. */
const STEADY_FOR_STALLS = 8;

const Kind = Type.Enum(["rate", "usage"]);

/** A model that has refused its latest requests. */
export const Refusing = Type.Object({
  model: Type.String(),
  kind: Kind,
  /** Differs from `kind` for a rate limit that has lasted. */
  refusedAs: Kind,
  /** For people and models, as a sentence. */
  cause: Type.String(),
  /** Refusals in a row. Those of requests that were sent together count once. */
  inRow: Type.Number(),
  /** No request is sent to it before this time. */
  until: Type.Number(),
  /** Its tasks wait until then, as opposed to ending. */
  isAwaited: Type.Boolean(),
  isAnnounced: Type.Boolean(),
});
export type Refusing = Static<typeof Refusing>;

/** A provider that has had a rate limit. */
interface Pace {
  atOnce: number;
  /** The end of the wait that it asked for. */
  until: number;
  /** From this time on, each success raises `atOnce`. */
  risesAt: number;
}

/** A request that is under way. */
export interface Sent {
  model: ModelRef;
  owner: object;
  /** Set if it was sent to find out whether the model works again. */
  probes?: Refusing;
  /** Set if a request beside it was refused. If this one succeeds, the provider limits how many it serves at once. */
  risesAt?: number;
}

/** Why a request must wait. Without `until`, it waits for another request to end. */
export interface Hold {
  /** Set for a usage limit. */
  spent?: Refusing;
  until?: number;
}

export class Pacing {
  readonly #clock: Clock;
  readonly #waitsForReset: () => boolean;
  readonly #refusing = new Map<string, Refusing>();
  readonly #paces = new Map<string, Pace>();
  readonly #sent = new Set<Sent>();

  constructor(clock: Clock, waitsForReset: () => boolean) {
    this.#clock = clock;
    this.#waitsForReset = waitsForReset;
  }

  /** For the process that the tree moves to. */
  get usageLimits(): Refusing[] {
    return [...this.#refusing.values()].filter(({ kind }) => kind === "usage");
  }

  takeOver(usageLimits: Refusing[]): void {
    for (const limit of usageLimits) this.#refusing.set(limit.model, { ...limit });
  }

  hasUsageLimit(model: ModelRef): boolean {
    return this.#refusing.get(nameOf(model))?.kind === "usage";
  }

  /** The usage limit that keeps every request from this model for now. */
  spent(model: string): Refusing | undefined {
    const refusing = this.#refusing.get(model);
    return refusing?.kind === "usage" && this.#clock.now() < refusing.until ? refusing : undefined;
  }

  /** Lets one request probe each spent model at once, since the user may have raised its limit. */
  tryAgain(): void {
    for (const limit of this.usageLimits) Object.assign(limit, { until: 0, inRow: 0 });
  }

  /** Call when a timer for this time has fired. The timer decides, since the system's clock may have been set back. */
  reached(time: number): void {
    for (const wait of [...this.#refusing.values(), ...this.#paces.values()])
      if (wait.until <= time) wait.until = Math.min(wait.until, this.#clock.now());
  }

  holdOf(model: ModelRef, owner: object): Hold | undefined {
    const [refusing, pace] = [this.#refusing.get(nameOf(model)), this.#paces.get(model.provider)];
    const spent = refusing?.kind === "usage" ? refusing : undefined;
    const until = Math.max(refusing?.until ?? 0, pace?.until ?? 0);
    if (this.#clock.now() < until) return { spent, until };
    const others = this.#sentTo(model);
    // An extension may ask a model from within its agent's request, which would wait for itself.
    if (others.some((other) => other.owner === owner)) return undefined;
    const isProbed = refusing && others.some(({ probes }) => probes === refusing);
    return isProbed || (pace && others.length >= pace.atOnce) ? { spent } : undefined;
  }

  send(model: ModelRef, owner: object): Sent {
    const sent = { model, owner, probes: this.#refusing.get(nameOf(model)) };
    this.#sent.add(sent);
    return sent;
  }

  /** For a request that was neither served nor refused for a limit. */
  dropped(sent: Sent): void {
    this.#sent.delete(sent);
  }

  served(sent: Sent): void {
    const { model, probes, risesAt = 0 } = sent;
    const [refusing, pace] = [this.#refusing.get(nameOf(model)), this.#paces.get(model.provider)];
    this.#sent.delete(sent);
    // A request that was sent before the quota ran out says nothing about it.
    if (refusing?.kind === "rate" || probes === refusing) this.#refusing.delete(nameOf(model));
    if (!pace) return;
    pace.risesAt = Math.max(pace.risesAt, risesAt);
    if (this.#clock.now() >= pace.risesAt) pace.atOnce++;
  }

  /**
   * Returns whether the request should wait and be sent again. If not, its error goes to Pi, whose own retries and our
   * fallbacks take over. That is so only if `isPatient` is false and nothing shows that the provider still works.
   */
  refused(sent: Sent, { isPatient, tries, ...limit }: Refusal): boolean {
    this.#sent.delete(sent);
    const others = this.#sentTo(sent.model);
    // A request that is refused again and again may be at fault itself, and must not slow the others down.
    if (limit.kind === "rate" && tries <= 2) this.#slowDown(sent.model.provider, others, limit.waitMs);
    if (limit.kind === "rate" && !isPatient && others.length === 0 && limit.waitMs === undefined) return false;
    const before = this.#refusing.get(nameOf(sent.model));
    if (!before || sent.probes === before || (limit.kind === "usage" && before.kind === "rate"))
      this.#backOff(nameOf(sent.model), limit, before);
    return true;
  }

  #sentTo({ provider }: ModelRef): Sent[] {
    return [...this.#sent].filter(({ model }) => model.provider === provider);
  }

  #slowDown(provider: string, others: Sent[], waitMs = 0): void {
    const { until = 0, risesAt = 0 } = this.#paces.get(provider) ?? {};
    const atOnce = Math.max(others.length, 1);
    this.#paces.set(provider, { atOnce, until: Math.max(until, this.#clock.now() + waitMs), risesAt });
    for (const other of others) other.risesAt = this.#clock.now() + STEADY_FOR_STALLS * Math.max(waitMs, 1_000);
  }

  #backOff(model: string, limit: ProviderLimit, before: Refusing | undefined): void {
    const now = this.#clock.now();
    // Refusals are in a row only if somebody was waiting between them.
    const isInRow = before?.refusedAs === limit.kind && now < before.until + BACK_OFF[before.kind].longestMs;
    const inRow = isInRow ? before.inRow + 1 : 1;
    const pastPatience = limit.kind === "rate" ? inRow - BACK_OFF.rate.refusals : 0;
    const [kind, count] = pastPatience > 0 ? (["usage", pastPatience] as const) : [limit.kind, inRow];
    const { firstMs, longestMs, refusals } = BACK_OFF[kind];
    const growing = Math.min(firstMs * 2 ** (count - 1), longestMs);
    const waitMs = count === 1 ? (limit.waitMs ?? growing) : Math.max(limit.waitMs ?? 0, growing);
    const isAwaited = kind === "rate" || (this.#waitsForReset() && count <= refusals);
    const what =
      limit.kind === "usage"
        ? `The usage limit of ${model} is reached`
        : `${model} has refused every request for minutes`;
    this.#refusing.set(model, {
      model,
      kind,
      cause: `${what} (${limit.error}).`,
      refusedAs: limit.kind,
      inRow,
      // A task that is given a while later tries again, since the user may have paid or changed accounts.
      until: now + (isAwaited ? waitMs : Math.min(waitMs, firstMs)),
      isAwaited,
      isAnnounced: before?.isAnnounced === true,
    });
  }
}
