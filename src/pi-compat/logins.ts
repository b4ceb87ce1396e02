/**
 * A refresh spends a login's old token before Pi saves the new one, so an exit in between logs the user out.
 * At exit Pi waits only for the root's refreshes, and its API cannot show those of another process. But every refresh,
 * a provider's or an MCP server's, holds a lock beside its file until it is saved. Pinned by features/logins.feature.
 */

/**
 * Calls `then` once no refresh is under way: at once, if there is none. It uses only globals, because the watchdog runs
 * a copy of its source.
 */
export function whenLoginsSaved(agentDir: string, then: () => void): void {
  const fs = process.getBuiltinModule("node:fs");
  // Pi gives a refresh 15 s. An older lock was left by a process that was killed.
  const longestMs = 20_000;
  const deadline = Date.now() + longestMs;
  const isRefreshing = (): boolean => {
    try {
      const auth = `${agentDir}/auth.json`;
      const locks = fs.readdirSync(agentDir).filter((name) => /^(mcp-)?auth.*\.lock$/.test(name));
      // If auth.json is a link, its lock is beside the real file.
      const paths = [
        ...locks.map((name) => `${agentDir}/${name}`),
        `${fs.existsSync(auth) ? fs.realpathSync(auth) : auth}.lock`,
      ];
      return paths.some(
        (path) => Date.now() - (fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < longestMs,
      );
    } catch {
      // If we cannot read the folder, Pi cannot save a login there either.
      return false;
    }
  };
  const look = (nextInMs: number): void => {
    if (Date.now() < deadline && isRefreshing()) setTimeout(() => look(Math.min(2 * nextInMs, 500)), nextInMs);
    else then();
  };
  look(10);
}

export const loginsSaved = (agentDir: string): Promise<void> =>
  new Promise((resolve) => whenLoginsSaved(agentDir, resolve));
