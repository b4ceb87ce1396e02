/**
 * The only extension of a child's Pi process. It opens the child's session with the same code as the root would, and
 * lets the root drive that session over the channel.
 */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { inProcess } from "../child/mount.ts";
import type { Link, Session } from "../tree/session-port.ts";
import { Channel } from "./channel.ts";
import { CHANNEL_FD, type ChildMethods, inheritanceFrom, type RootMethods, registerPlaceholder } from "./protocol.ts";
import { openPipe, Watchdog } from "./watchdog.ts";

/** Returns the function to call when this Pi quits. */
function serve({ ui }: ExtensionContext, watchdog: Watchdog): () => Promise<void> {
  let session: Session | undefined;
  let closed = false;
  const mounted = (): Session => {
    if (!session) throw new Error("No session is mounted");
    return session;
  };
  const link: Link = {
    endTurn: (turn) => root.call("endTurn", turn),
    runningChildren: () => root.call("runningChildren", null),
    status: () => root.call("status", null),
    mayRequest: (request, signal) => root.call("mayRequest", request, signal),
    requestEnded: (end) => root.call("requestEnded", end),
    mayUseTools: () => root.call("mayUseTools", null),
    faultIn: (result) => root.call("faultIn", result),
    toolEnded: (use) => root.tell("toolEnded", use),
    call: (call, signal) => root.call("call", call, signal),
    dialog: (dialog, signal) => root.call("dialog", dialog, signal),
    notify: (message, level) => root.tell("notify", { message, level }),
    setStatus: (key, text) => root.tell("setStatus", { key, text }),
    progress: (change) => root.tell("progress", change),
    crashed: () => watchdog.killAll(),
  };
  const methods: ChildMethods = {
    async mount({ spec, inheritance }, signal) {
      watchdog.guardLogins(inheritance.agentDir);
      session = await inProcess(inheritanceFrom(inheritance, ui)).mount(spec, link, signal);
      return session.facts;
    },
    run: (input, signal) => mounted().run(input, signal),
    record: (letters) => mounted().record(letters),
    steer: (text) => mounted().steer(text),
    checkModel: (choice) => mounted().checkModel(choice),
    changeModel: (choice) => mounted().changeModel(choice),
    async close() {
      const result = await mounted().close();
      closed = true;
      return result;
    },
  };
  const root = new Channel<RootMethods>(openPipe(CHANNEL_FD), methods, () => watchdog.killAll());
  watchdog.onChange = (pids) => root.tell("running", pids);
  return () => {
    // When the root dies, this Pi's input ends and it starts to quit. It could exit before the watchdog's thread has
    // acted and leave the child's commands running, so we kill them here.
    if (!closed) watchdog.killAll();
    // The process may live on to save a login. Close the session, so the request that waits for it is not sent.
    void session?.close().catch(() => undefined);
    return watchdog.loginsSaved();
  };
}

export default function bridge(pi: ExtensionAPI): void {
  const watchdog = new Watchdog();
  registerPlaceholder(pi);
  let quit: ReturnType<typeof serve> | undefined;
  pi.on("session_start", (_event, ctx) => {
    quit ??= serve(ctx, watchdog);
  });
  pi.on("session_shutdown", () => quit?.());
}
