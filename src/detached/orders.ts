import type { Origin } from "../host/config.ts";
import type { Absence } from "../store/away.ts";
import type { Identity } from "../tree/types.ts";

/** What a detached Pi is to do. `version` and `absence.log` must stay as they are in every version. */
export interface Orders {
  version: number;
  root: Identity;
  origin: Origin;
  absence: Absence;
  timeoutMs: number;
}
