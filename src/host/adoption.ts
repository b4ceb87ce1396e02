/** What a new extension instance finds: the trees that the last one kept, and work from while the session was closed. */

import { resolve } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isSamePath } from "../shared/fs.ts";
import { type Absence, endAbsence, findAbsence } from "../store/away.ts";
import { receiptsIn } from "../store/receipts.ts";
import { realPathOf } from "../store/root-identity.ts";
import { messageOf } from "../tree/errors.ts";
import type { SharedUi } from "../ui/dialogs.ts";
import type { Backend } from "./backend.ts";
import type { RootConfig } from "./config.ts";
import { type KeptTree, TREE_VERSION } from "./kept.ts";
import { stoppedText } from "./leaving.ts";
import { SessionTree } from "./session-tree.ts";
import type { System } from "./system.ts";

export interface Trees {
  own: SessionTree;
  /** Those that were kept for other sessions. */
  others: SessionTree[];
  /** Set if this window is the one to take the tree back. `wasAtWork` says that a detached Pi had the lock. */
  absence?: Absence & { wasAtWork: boolean };
}

const isAdoptable = (tree: KeptTree): tree is SessionTree => tree.version === TREE_VERSION;

async function claimAbsence({ supervisor, root }: SessionTree, { fs, agentDir }: System): Promise<Trees["absence"]> {
  const absence = root && (await findAbsence(fs, agentDir, root));
  if (!absence) return undefined;
  await supervisor.refresh();
  const wasAtWork = supervisor.views().some(({ status }) => status === "elsewhere");
  return (await endAbsence(fs, absence)) ? { ...absence, wasAtWork } : undefined;
}

export async function adoptTrees(
  { sessionManager }: ExtensionContext,
  config: RootConfig,
  ui: SharedUi,
  system: System,
  backend: Backend,
): Promise<Trees> {
  const found = [...system.lasting.trees];
  for (const tree of found) tree.claim();
  for (const tree of found.filter((tree) => !isAdoptable(tree))) {
    const count = await tree.stop();
    const cause = "pi-subagent-tree was updated, and the new version cannot take over running agents.";
    if (count > 0) ui.notify([], `${cause} ${stoppedText(count)}`, "warning");
  }

  const file = sessionManager.getSessionFile();
  const root = file ? { sessionId: sessionManager.getSessionId(), sessionFile: resolve(file) } : undefined;
  const kept = found.filter(isAdoptable);
  const isOwn = ({ root: other }: SessionTree): boolean =>
    other?.sessionId === root?.sessionId &&
    isSamePath(
      system.fs,
      realPathOf(system.fs, other?.sessionFile ?? ""),
      realPathOf(system.fs, root?.sessionFile ?? ""),
    );
  const own = kept.find(isOwn) ?? new SessionTree(system, backend, root, config);
  config.succeed(own.config);
  own.config = config;
  config.voice = own.supervisor;
  if (own.supervisor.hasMail) own.supervisor.dropArrived(receiptsIn(sessionManager.getEntries()));
  const absence = await claimAbsence(own, system).catch((error: unknown) => {
    ui.notify([], `Subagents: ${messageOf(error)}`, "warning");
    return undefined;
  });
  return { own, others: kept.filter((tree) => tree !== own), absence };
}
