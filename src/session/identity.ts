import { createEventBus, type EventBus } from "@earendil-works/pi-coding-agent";
import type { MountSpec } from "../tree/session-port.ts";

const IDENTIFY_EVENT = "subagents:child:identify";

/**
 * The `pi.events` of a child's extensions. It fills in the object that is emitted as `IDENTIFY_EVENT`. The listener is
 * there before any extension loads, so even a factory can ask.
 */
export function childBus({ path, role }: Pick<MountSpec, "path"> & { role: { id: string } }): EventBus {
  const bus = createEventBus();
  bus.on(IDENTIFY_EVENT, (asked) => {
    if (typeof asked !== "object" || asked === null || !Object.isExtensible(asked)) return;
    Object.assign(asked, { isChild: true, name: path.at(-1), path: [...path], role: role.id });
  });
  return bus;
}
