/** When a model's quota or Pi's own retries are spent, the task goes on with another model. No tool runs again. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { type AgentSession, type ExtensionAPI, shouldCompact } from "@earendil-works/pi-coding-agent";
import { nameOf } from "../model/agent.ts";
import { tokens } from "../shared/figures.ts";
import { oneLine } from "../shared/text.ts";
import type { Link, Verdict } from "../tree/session-port.ts";
import { recordOwnModel } from "./models.ts";

/** The error of a request that the gate did not let through. It has no word that would make Pi retry it. */
export const NOT_SENT = "The request was not sent: the task has ended, has no budget left, or cannot use this model.";

export class Fallback {
  /** For the report. */
  readonly notes: string[] = [];
  /** Set when the gate has refused a turn so that it goes to another model. */
  ordered: Extract<Verdict, { is: "switch" }> | undefined;
  readonly #link: Link;
  #session: AgentSession | undefined;
  /** The agent's own model comes back here when its quota is spent, since that may be the first to reset. */
  #left: Model<Api>[] = [];
  #own: Model<Api> | undefined;

  constructor(link: Link) {
    this.#link = link;
  }

  /** The names of the models that are left, with those that can hold the conversation first. */
  get spares(): string[] {
    const session = this.#session;
    const current = session?.model && nameOf(session.model);
    const others = this.#left.filter((model) => nameOf(model) !== current);
    if (!session || others.length === 0) return [];
    const used = session.getContextUsage()?.tokens ?? 0;
    const isTooSmall = (model: Model<Api>): number => {
      const settings = { ...session.settingsManager.getCompactionSettings(model), enabled: true };
      return Number(shouldCompact(used, model.contextWindow, settings));
    };
    return others.sort((a, b) => isTooSmall(a) - isTooSmall(b)).map(nameOf);
  }

  prepare(session: AgentSession, models: Model<Api>[]): void {
    this.#session = session;
    this.#left = models;
    this.#own = session.model;
    session.subscribe((event) => {
      const { model } = session;
      if (event.type !== "compaction_end" || !event.result || !model || this.#isOwn(model)) return;
      const size = tokens(event.result.tokensBefore);
      this.notes.push(`Its conversation was compacted from ${size} tokens to fit ${nameOf(model)}, and lost detail.`);
    });
  }

  /** Makes this the agent's own model. */
  async change(model: Model<Api>, thinking: AgentSession["thinkingLevel"] | undefined): Promise<void> {
    if (!this.#session) return;
    await this.#switchTo(this.#session, model, thinking);
    recordOwnModel(this.#session);
    this.#own = model;
  }

  listen(pi: ExtensionAPI): void {
    pi.on("agent_before_settle", async ({ outcome, entries }) => {
      const [session, ordered] = [this.#session, this.ordered];
      this.ordered = undefined;
      if (outcome !== "error" || !session?.model) return undefined;
      const failed = session.sessionManager.getBranch().findLast((entry) => entry.type === "message");
      if (failed?.message.role !== "assistant" || failed.message.stopReason !== "error") return undefined;
      const { errorMessage = "" } = failed.message;
      const before = session.model;
      const name = errorMessage === NOT_SENT ? ordered?.model : this.spares[0];
      const next = this.#left.find((model) => nameOf(model) === name);
      // The user may have changed the model while the request was held.
      if (name !== nameOf(before)) {
        if (!next) return undefined;
        const others = this.#left.filter((model) => nameOf(model) !== nameOf(before));
        this.#left = ordered ? [...others, before] : others;
        if (this.#isOwn(before)) recordOwnModel(session);
        await this.#switchTo(session, next, undefined);
        const failure = ordered?.cause ?? `${nameOf(before)} failed (${oneLine(errorMessage)}).`;
        this.notes.push(`${failure} So it went on with ${name}.`);
      }
      // Pi cannot go on from a failed reply, so that is taken out of the context.
      return {
        entries: [...entries, { type: "context_edit", targetId: failed.id, replacement: null }],
        continue: true,
      };
    });
  }

  #isOwn(model: Model<Api>): boolean {
    return this.#own !== undefined && nameOf(this.#own) === nameOf(model);
  }

  async #switchTo(session: AgentSession, model: Model<Api>, thinking = session.thinkingLevel): Promise<void> {
    await session.setModel(model);
    session.setThinkingLevel(thinking);
    this.#link.progress({ model: { provider: model.provider, id: model.id } });
  }
}
