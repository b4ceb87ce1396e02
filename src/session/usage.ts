import type { Usage as PiUsage } from "@earendil-works/pi-ai";
import type { Usage } from "../tree/types.ts";

/** Converts our usage to Pi's shape. The parts of the cost can be zero, because Pi adds up only the total. */
export function piUsage({ cost, ...tokens }: Usage): PiUsage {
  const totalTokens = tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite;
  return { ...tokens, totalTokens, cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: cost } };
}
