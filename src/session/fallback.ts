/** When Pi's own retries are spent, the task goes on with another model. No tool runs again. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { AgentSession, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../shared/text.ts";
import type { Link } from "../tree/session-port.ts";
import { nameOf, recordOwnModel } from "./models.ts";

export class Fallback {
  /** For the report. */
  readonly notes: string[] = [];
  readonly #link: Link;
  #session: AgentSession | undefined;
  #left: Model<Api>[] = [];
  #isOnOwnModel = true;

  constructor(link: Link) {
    this.#link = link;
  }

  prepare(session: AgentSession, models: Model<Api>[]): void {
    this.#session = session;
    this.#left = models;
  }

  /** Makes this the agent's own model. */
  async change(model: Model<Api>, thinking: AgentSession["thinkingLevel"] | undefined): Promise<void> {
    if (!this.#session) return;
    await this.#switchTo(this.#session, model, thinking);
    recordOwnModel(this.#session);
    this.#isOnOwnModel = true;
  }

  listen(pi: ExtensionAPI): void {
    pi.on("agent_before_settle", async ({ outcome, entries }) => {
      const session = this.#session;
      if (outcome !== "error" || !session?.model) return undefined;
      const failed = session.sessionManager.getBranch().findLast((entry) => entry.type === "message");
      if (failed?.message.role !== "assistant" || failed.message.stopReason !== "error") return undefined;
      const before = nameOf(session.model);
      const [next, ...rest] = this.#left.filter((model) => nameOf(model) !== before);
      if (!next) return undefined;
      this.#left = rest;
      if (this.#isOnOwnModel) recordOwnModel(session);
      this.#isOnOwnModel = false;
      await this.#switchTo(session, next, undefined);
      this.notes.push(
        `${before} failed (${oneLine(failed.message.errorMessage ?? "")}), so it went on with ${nameOf(next)}.`,
      );
      // Pi cannot go on from a failed reply, so that is taken out of the context.
      return {
        entries: [...entries, { type: "context_edit", targetId: failed.id, replacement: null }],
        continue: true,
      };
    });
  }

  async #switchTo(session: AgentSession, model: Model<Api>, thinking = session.thinkingLevel): Promise<void> {
    await session.setModel(model);
    session.setThinkingLevel(thinking);
    this.#link.progress({ model: { provider: model.provider, id: model.id } });
  }
}
