/** The cost caps, judged from the replies that were paid for. Every reply costs one cent, and all sums are in cents. */
const key = (path) => path.join(" > ");
const cents = (dollars) => (dollars === undefined ? Number.POSITIVE_INFINITY : Math.round(dollars * 100));

/** A session and those that own it, up to the root's child or a side chat. */
const chainOf = (party) => (party?.path.length > 0 ? [party, ...chainOf(party.owner)] : []);

export class Spending {
  /** A new tree cannot count a history that the disk does not let it read. */
  mayBeUnread = false;
  /** The disk has refused a checkpoint or an ending. */
  mayBeUnwritten = false;
  #world;
  #justPaid = 0;
  #total = 0;
  /** By a task's text, the `max_cost` that it was given. */
  #given = new Map();

  constructor(world) {
    this.#world = world;
  }

  ordered({ prompt, max_cost }) {
    this.#given.set(prompt, max_cost);
  }

  /** `earlier` is the task that it carries on. A kill keeps what that one spent itself, and what was sure to be stored. */
  begin(task, earlier) {
    const cap = Math.min(cents(this.#given.get(task.prompt)), cents(this.#world.settings.max_task_cost));
    const { own = 0, stored = 0 } = (!this.#world.log.lockWasTaken && earlier) || {};
    const spent = this.mayBeUnwritten ? own : Math.max(own, stored);
    if (spent > own) this.#world.log.reached.add("descendants' cost carried on");
    Object.assign(task, { cap, own, spent, stored: spent, paid: 0, paidAndStored: 0, overCap: 0 });
  }

  /** A request is sent only once all that its session has spent is stored. */
  requested(party, wasCapped) {
    const { log } = this.#world;
    log.expect(!party.hasFailedCheck, `${key(party.path)} went on after its check had thrown`);
    // Past a cap, only the last call is sent.
    log.expect(
      party.isLastCall || party.window.dead || !this.isCapped(party) || (!wasCapped && this.#justPaid > 0),
      `${key(party.path)} sent a request past a cap`,
    );
    for (const above of chainOf(party)) above.stored += party.paid - party.paidAndStored;
    party.paidAndStored = party.paid;
  }

  /** After a lock was taken, two windows have spent without seeing each other. */
  isCapped(party) {
    const bySession = !this.#world.log.lockWasTaken && !this.mayBeUnread && this.#isSessionSpent;
    return bySession || chainOf(party).some(({ spent, cap }) => spent >= cap);
  }

  get #isSessionSpent() {
    return this.#total >= cents(this.#world.settings.max_session_cost);
  }

  /** A cap that the product speaks of must be one that was reached. A continuation may know of more than we do. */
  claimed(party, what) {
    const { log } = this.#world;
    const isTrue =
      this.isCapped(party) || this.#isSessionSpent || log.hasContinued || log.lockWasTaken || party.window.dead;
    log.expect(isTrue, `${what} below every cap`);
  }

  progress(party, { usage }) {
    const { log } = this.#world;
    if (!usage || cents(usage.cost) === party.paid || party.window.dead) return;
    // One reply may have been on its way when the cap was reached. The next is the last call.
    if (this.isCapped(party)) party.overCap++;
    log.expect(party.overCap <= 2, `${key(party.path)} made a third call past a cap`);
    if (party.overCap === 2) log.reached.add("two calls past a cap");
    // The gate's yes takes a few microtasks to arrive, in which another agent's reply can reach the cap.
    this.#justPaid++;
    void [1, 2, 3].reduce((wait) => wait.then(), Promise.resolve()).then(() => this.#justPaid--);
    party.paid++;
    party.own++;
    this.#total++;
    for (const above of chainOf(party)) above.spent++;
  }

  usedTool(party) {
    this.#world.log.expect(party.overCap < 2 && !party.isLastCall, `${key(party.path)} ran a tool in its last call`);
  }

  told(party, text) {
    if (!text.includes("A cost cap has been reached")) return;
    party.isLastCall = true;
    this.#world.log.reached.add(party.spent >= party.cap ? "last call" : "last call for a cap further up");
    this.claimed(party, `${key(party.path)} was given its last call`);
  }
}
