import type { Controls } from "./controls.ts";

const FRAME_MS = 50;
const TICK_MS = 1_000;

/**
 * Calls `redraw` soon after any change, once for a burst of them, and each second while an agent is live, for its
 * elapsed time. Returns the function that stops it.
 */
export function keepRedrawing(controls: Controls, redraw: () => void): () => void {
  let next: { inMs: number; cancel(): void } | undefined;
  const schedule = (inMs: number): void => {
    if (next && next.inMs <= inMs) return;
    next?.cancel();
    next = { inMs, cancel: controls.clock.after(inMs, fire) };
  };
  const fire = (): void => {
    next = undefined;
    if (controls.liveCount > 0) schedule(TICK_MS);
    redraw();
  };
  const unsubscribe = controls.subscribe(() => schedule(FRAME_MS));
  if (controls.liveCount > 0) schedule(TICK_MS);
  return () => {
    unsubscribe();
    next?.cancel();
  };
}
