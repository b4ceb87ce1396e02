import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Supervisor } from "../tree/supervisor.ts";

const SIGNALS = ["SIGTERM", "SIGHUP"];

export function isHeadless({ mode }: ExtensionContext): boolean {
  return mode === "print" || mode === "json";
}

/** `pi -p` exits once its run settles. This keeps the run open until the tree is quiet, or until `enough`. */
export async function holdOpen(ctx: ExtensionContext, supervisor: Supervisor, enough: () => boolean): Promise<void> {
  if (!isHeadless(ctx)) return;
  // Just before settling there is no `ctx.signal`, and Pi's answer to a signal waits for this very handler.
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const signal = ctx.signal ? AbortSignal.any([ctx.signal, stop.signal]) : stop.signal;
  for (const name of SIGNALS) process.on(name, abort);
  await supervisor.changes.until(() => supervisor.quiet || supervisor.closing || enough(), { signal });
  for (const name of SIGNALS) process.off(name, abort);
}
