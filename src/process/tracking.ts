import { ChildProcess } from "node:child_process";

/**
 * From now on, tells of the processes that this one has started and that still run. Pi gives each command a process
 * group of its own, so killing our group would miss them.
 *
 * Bun announces no process on `diagnostics_channel`, so this wraps the method that starts one on either runtime. Call
 * it only in a process that we started, never in the user's Pi.
 */
export function trackProcesses(
  onChange: (pids: number[]) => void,
  except: (started: ChildProcess) => boolean = () => false,
): void {
  const running = new Set<number>();
  const spawn: unknown = Reflect.get(ChildProcess.prototype, "spawn");
  if (typeof spawn !== "function") return;
  Object.assign(ChildProcess.prototype, {
    spawn(this: ChildProcess, ...args: unknown[]): unknown {
      const result: unknown = spawn.apply(this, args);
      const { pid } = this;
      if (pid === undefined || except(this)) return result;
      running.add(pid);
      this.once("exit", () => running.delete(pid) && onChange([...running]));
      onChange([...running]);
      return result;
    },
  });
}
