/** An extension for `fresh-modules.ts` to load twice. Its flag has a new name whenever Pi evaluates this file anew. */
import { randomUUID } from "node:crypto";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

const evaluation = randomUUID();

export default function marker(pi: ExtensionAPI): void {
  pi.registerFlag(evaluation, { type: "boolean" });
}
