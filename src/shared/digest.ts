import { createHash } from "node:crypto";

/** A short text that is the same for values with the same JSON. */
export const digestOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
