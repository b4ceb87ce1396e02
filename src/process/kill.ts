/** Kills each process with all that it started. It uses only globals, because the watchdog runs a copy of its source. */
export function killGroups(pids: number[]): void {
  for (const pid of pids) {
    // Windows has no process groups. There taskkill finds the descendants, as long as their ancestor still lives.
    if (process.platform === "win32") {
      const taskkill = `${process.env.SystemRoot ?? "C:\\Windows"}\\System32\\taskkill.exe`;
      const { spawnSync } = process.getBuiltinModule("node:child_process");
      spawnSync(taskkill, ["/F", "/T", "/PID", String(pid)], { stdio: "ignore", windowsHide: true, timeout: 5_000 });
    }
    // Not every process leads a group.
    for (const target of [-pid, pid]) {
      try {
        process.kill(target, "SIGKILL");
      } catch {}
    }
  }
}
