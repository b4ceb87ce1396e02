import { type Parent, rootOf } from "./agent.ts";
import type { Execution } from "./execution.ts";
import type { Store, Writer } from "./ports.ts";

/** From the first create or ask until the tree is quiet. It owns the writer lock and the restored tree. */
export class ActivityPeriod {
  readonly writer: Writer;
  readonly root: Parent;
  /** One per slot. */
  readonly executions = new Set<Execution>();
  lost = false;

  private constructor(writer: Writer, root: Parent) {
    this.writer = writer;
    this.root = root;
  }

  static async open(store: Store): Promise<ActivityPeriod> {
    let period: ActivityPeriod | undefined;
    const writer = await store.acquire(() => period?.lose());
    try {
      period = new ActivityPeriod(writer, rootOf(await writer.restore()));
      return period;
    } catch (error) {
      await writer.release();
      throw error;
    }
  }

  private lose(): void {
    this.lost = true;
    for (const execution of this.executions) execution.cancel({ by: "lock" });
  }
}
