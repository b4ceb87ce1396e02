/**
 * The only extension of a child's Pi process. It opens the child's session with the same code as the root would, and
 * lets the root drive that session over the channel.
 */
import { Socket } from "node:net";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { inProcess } from "../session/mount.ts";
import type { Link, Session } from "../tree/ports.ts";
import { Channel } from "./channel.ts";
import { CHANNEL_FD, type ChildMethods, PLACEHOLDER, type RootMethods } from "./protocol.ts";
import { Watchdog } from "./watchdog.ts";

function serve({ ui }: ExtensionContext, watchdog: Watchdog): { isOpen(): boolean } {
  let session: Session | undefined;
  let closed = false;
  const mounted = (): Session => {
    if (!session) throw new Error("No session is mounted");
    return session;
  };
  const link: Link = {
    endTurn: (turn) => root.call("endTurn", turn),
    runningChildren: () => root.call("runningChildren", null),
    call: (call, signal) => root.call("call", call, signal),
    dialog: (dialog, signal) => root.call("dialog", dialog, signal),
    notify: (message, level) => root.tell("notify", { message, level }),
    setStatus: (key, text) => root.tell("setStatus", { key, text }),
    progress: (change) => root.tell("progress", change),
    crashed: () => watchdog.killAll(),
  };
  const methods: ChildMethods = {
    async mount({ spec, providers, hasUI, ...rest }, signal) {
      const inheritance = { ...rest, providers: async () => providers, themes: hasUI ? ui : undefined };
      session = await inProcess(inheritance).mount(spec, link, signal);
      return session.facts;
    },
    run: (input, signal) => mounted().run(input, signal),
    steer: (text) => mounted().steer(text),
    async close() {
      const result = await mounted().close();
      closed = true;
      return result;
    },
  };
  const root = new Channel<RootMethods>(new Socket({ fd: CHANNEL_FD }), methods, () => watchdog.killAll());
  watchdog.onChange = (pids) => root.tell("running", pids);
  return { isOpen: () => !closed };
}

export default function bridge(pi: ExtensionAPI): void {
  const watchdog = new Watchdog();
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  pi.registerProvider(PLACEHOLDER, {
    baseUrl: "about:blank",
    apiKey: PLACEHOLDER,
    api: "openai-completions",
    models: [
      { id: PLACEHOLDER, name: PLACEHOLDER, reasoning: false, input: ["text"], cost, contextWindow: 1, maxTokens: 1 },
    ],
  });
  let served: ReturnType<typeof serve> | undefined;
  pi.on("session_start", (_event, ctx) => {
    served ??= serve(ctx, watchdog);
  });
  // When the root dies, this Pi's input ends and it starts to quit. It could exit before the watchdog's thread has
  // acted and leave the child's commands running, so we kill them here.
  pi.on("session_shutdown", () => {
    if (served?.isOpen()) watchdog.killAll();
  });
}
