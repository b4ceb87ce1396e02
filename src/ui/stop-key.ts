import { matchesKey } from "@earendil-works/pi-tui";
import { pathLabel } from "../shared/text.ts";
import type { AgentView } from "../tree/view.ts";
import type { Controls } from "./controls.ts";

export const STOP_KEY = "ctrl+x";

/** Stops an agent on the second press in a row. */
export class StopKey {
  readonly #controls: Controls;
  #armed: string[] | undefined;

  constructor(controls: Controls) {
    this.#controls = controls;
  }

  get question(): string | undefined {
    return this.#armed && `Press ${STOP_KEY} again to stop ${pathLabel(this.#armed)}.`;
  }

  /** Must see every key. Says whether it was this one. */
  handle(data: string, view: AgentView | undefined): boolean {
    const armed = this.#armed;
    this.#armed = undefined;
    if (!matchesKey(data, STOP_KEY)) return false;
    if (armed) void this.#controls.stop(armed);
    else if (view?.live) this.#armed = view.path;
    return true;
  }
}
