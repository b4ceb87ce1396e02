/** A root's removed agents, one to a line, with what each had cost. That still counts towards its `max_session_cost`. */
import { type Fs, ifMissing } from "../shared/fs.ts";
import type { Identity } from "../tree/types.ts";
import { privateDirectory, sessionKey, storePath } from "./paths.ts";

export const removedCostsPath = (agentDir: string, root: Identity): string =>
  storePath(agentDir, "removed", `${sessionKey(root)}.txt`);

/** By history. A line that a crash cut off names no history of a real agent, and at worst counts twice. */
export async function readRemovedCosts(fs: Fs, agentDir: string, root: Identity): Promise<Map<string, number>> {
  const path = removedCostsPath(agentDir, root);
  const text = fs.existsSync(path) ? await fs.promises.readFile(path, "utf8").catch(ifMissing) : "";
  return new Map([...(text ?? "").matchAll(/^(\d+\.\d+) (.+)$/gm)].map(([, cost, file = ""]) => [file, Number(cost)]));
}

export async function addRemovedCosts(
  fs: Fs,
  agentDir: string,
  root: Identity,
  costs: Map<string, number>,
): Promise<void> {
  await privateDirectory(fs, agentDir, "removed");
  const lines = [...costs].map(([file, cost]) => `\n${cost.toFixed(9)} ${file}`);
  await fs.promises.appendFile(removedCostsPath(agentDir, root), lines.join(""), { mode: 0o600 });
}
