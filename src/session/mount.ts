/** Opens a child as a Pi SDK session in this process. */
import { setImmediate } from "node:timers/promises";
import {
  type AgentSessionServices,
  createAgentSessionFromServices,
  type ExtensionFactory,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { disposeGently } from "../pi-compat/late-callbacks.ts";
import { onePerTurn, unlessAborted } from "../shared/async.ts";
import { toolDefinition } from "../tools/definition.ts";
import type { Link, Mount, MountSpec, Session } from "../tree/ports.ts";
import { childUi } from "./child-ui.ts";
import { fork } from "./fork.ts";
import { HookDeadlines } from "./hooks.ts";
import type { Inheritance } from "./inheritance.ts";
import { carryMail } from "./mail-carrier.ts";
import { checkModel, chooseModel, restoreModel } from "./models.ts";
import { strayTools } from "./relocation.ts";
import { nameRunningAfterCompaction } from "./running-note.ts";
import { SdkSession } from "./sdk-session.ts";
import { failIfAny, ServiceLoader } from "./services.ts";
import { missingTools, toolSelection } from "./tool-selection.ts";

/** The hidden extension that ties a child's session to its link. */
function linkExtension(link: Link, takeTurn: () => Promise<void>): ExtensionFactory {
  return (pi) => {
    // When many children get a reply at once, each waits for its own turn of the event loop, so the root stays usable.
    pi.on("after_provider_response", takeTurn);
    carryMail(pi, link);
    nameRunningAfterCompaction(pi, () => link.runningChildren());
  };
}

export function inProcess(inheritance: Inheritance): { mount: Mount; warm(): Promise<void> } {
  const loader = new ServiceLoader(inheritance);
  const takeTurn = onePerTurn(setImmediate);
  return {
    warm: () => loader.warm(),
    async mount(spec, link, signal) {
      const deadlines = new HookDeadlines(signal);
      const services = await unlessAborted(loader.load(spec, linkExtension(link, takeTurn), deadlines), signal);
      return open({ services, warnings: loader.warnings }, inheritance, spec, link, deadlines, signal);
    },
  };
}

async function open(
  { services, warnings }: { services: AgentSessionServices; warnings: string[] },
  { themes }: Inheritance,
  spec: MountSpec,
  link: Link,
  deadlines: HookDeadlines,
  signal: AbortSignal,
): Promise<Session> {
  const { role, choice } = spec;
  const cwd = spec.worktree?.cwd ?? spec.cwd;
  const sessionManager = SessionManager.open(spec.history.sessionFile, undefined, cwd);
  if (spec.leafId) sessionManager.branch(spec.leafId);
  const { recorded, ...selection } = choice
    ? chooseModel(services.modelRuntime, choice)
    : restoreModel(services.modelRuntime, sessionManager);
  if (spec.fork && selection.model) await fork(spec.fork, sessionManager, selection.model);
  const { session, modelFallbackMessage } = await createAgentSessionFromServices({
    services: { ...services, cwd },
    sessionManager,
    ...selection,
    ...toolSelection(spec),
    customTools: spec.tools.map((tool) =>
      toolDefinition(
        tool,
        (call, abort) => link.call(call, abort),
        (type, data) => sessionManager.appendCustomEntry(type, data),
      ),
    ),
  });

  const faults: string[] = [];
  const notes = [...warnings];
  const { extensions } = services.resourceLoader.getExtensions();
  let started = false;
  const dispose = async (): Promise<string[]> => {
    notes.push(...missingTools(role, session), ...strayTools(spec, session), ...deadlines.limitShutdown(extensions));
    // Pi's `dispose()` does not tell the extensions, so without this event their MCP servers would keep running.
    if (started) await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
    notes.push(...disposeGently(session));
    return [...faults, ...new Set(notes)];
  };
  try {
    const facts = await checkModel(session, recorded?.missing || modelFallbackMessage ? recorded?.name : undefined);
    started = true;
    notes.push(...deadlines.limitStart(extensions));
    await session.bindExtensions({
      ...(themes && { uiContext: childUi(link, themes, deadlines.watch(link)), mode: "rpc" }),
      onError: ({ extensionPath, event, error }) => {
        const fault = `Extension ${extensionPath} failed in ${event}: ${error}`;
        if (faults.length < 5 && !faults.includes(fault)) faults.push(fault);
      },
    });
    signal.throwIfAborted();
    failIfAny(faults);
    return new SdkSession(session, facts, link, dispose);
  } catch (error) {
    await dispose();
    throw error;
  }
}
