/** A prompt or a steer that was accepted is read by its agent, or is still stored for it. No two have the same text. */

export class Reading {
  #world;
  /** By history, the texts that were accepted for it. */
  #texts = new Map();

  constructor(world) {
    this.#world = world;
  }

  accepted(window, history, text) {
    if (!window.dead) this.#texts.set(history, [...(this.#texts.get(history) ?? []), text]);
  }

  /** Call once the agent has been asked again, which must have brought whatever was only stored. */
  check(path, history, request) {
    const { log } = this.#world;
    // Two windows may then have given one agent tasks, and only the later one's conversation goes on.
    if (log.lockWasTaken) return;
    const said = request.messages.filter(({ role }) => role === "user").map(({ text }) => text.split("\n"));
    for (const text of this.#texts.get(history) ?? []) {
      const lines = said.find((lines) => lines.includes(text));
      log.expect(lines, `${path} never read "${text}"`);
      if (lines === said.at(-1) && lines.at(-1) !== text)
        log.reached.add(text.startsWith("Turn") ? "steer kept for an ask" : "prompt kept for an ask");
    }
  }
}
