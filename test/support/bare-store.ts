import { receiptsIn } from "../../src/store/receipts.ts";

/** A store that keeps nothing, for tests of what the tree asks of its other ports. */
export function emptyStore() {
  const nothing = async () => {};
  let histories = 0;
  const writer = {
    root: {},
    restore: async () => [],
    readRemovedCosts: async () => new Map(),
    createHistory: async (cwd) => {
      const sessionId = `history-${++histories}`;
      const identity = { sessionId, sessionFile: `/${sessionId}` };
      return { identity, cwd, nextTask: 1, receipts: receiptsIn([]), task: { unread: [] } };
    },
    endTask: async () => true,
    createParentFile: nothing,
    save: nothing,
    startTask: nothing,
    saveCheckpoint: nothing,
    addRemovedCosts: nothing,
    removeHistory: nothing,
    release: nothing,
  };
  return { writer, acquire: async () => writer };
}
