/** Kills each process with its group. It uses only globals, because the watchdog runs a copy of its source. */
export function killGroups(pids: number[]): void {
  for (const pid of pids) {
    // Not every process leads a group, and on Windows none does: there a Node process takes its children with it.
    for (const target of [-pid, pid]) {
      try {
        process.kill(target, "SIGKILL");
      } catch {}
    }
  }
}
