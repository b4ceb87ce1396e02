import type { Usage as PiUsage } from "@earendil-works/pi-ai";
import type { Usage } from "../tree/types.ts";

/** Our usage in Pi's shape. Pi's totals read only the total of a cost. */
export function piUsage({ cost, ...tokens }: Usage): PiUsage {
  const totalTokens = tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite;
  return { ...tokens, totalTokens, cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: cost } };
}
