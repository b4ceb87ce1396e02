import { availableParallelism } from "node:os";

export const LANES = availableParallelism();

/** Calls `work(item, lane)` for each item, with one item at a time in each lane, and says how far it has come. */
export async function inLanes(title, items, work) {
  const queue = items.values();
  const start = Date.now();
  let done = 0;
  const tell = () =>
    console.error(`${title}: ${done} of ${items.length} in ${((Date.now() - start) / 1000).toFixed(1)} s`);
  const timer = setInterval(tell, 30_000);
  const drain = async (_, lane) => {
    for (const item of queue) {
      await work(item, lane);
      done++;
    }
  };
  await Promise.all(Array.from({ length: LANES }, drain)).finally(() => clearInterval(timer));
  if (done > 0) tell();
}
