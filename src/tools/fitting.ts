/** Keeps what arrives together within half of the room left in its reader's context window. */
import { DEFAULT_MAX_BYTES } from "@earendil-works/pi-coding-agent";
import { largest } from "../shared/figures.ts";

/** Code and most scripts take about three bytes to a token. English takes four, so this errs on the safe side. */
const BYTES_PER_TOKEN = 3;

/** `room` is in tokens. If it is not known, anything fits. */
export function fits(texts: string[], room: number | undefined): boolean {
  if (room === undefined) return true;
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0) <= (room / 2) * BYTES_PER_TOKEN;
}

/** Finds the highest limit at which the texts fit. All get the same one, so short results stay whole. */
export function fitted(texts: (maxBytes: number) => string[], room: number | undefined): string[] {
  return texts(largest(DEFAULT_MAX_BYTES, (maxBytes) => fits(texts(maxBytes), room)));
}
