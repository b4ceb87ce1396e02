/** Opens a child as a Pi SDK session in this process. */
import { setImmediate } from "node:timers/promises";
import {
  type AgentSessionServices,
  createAgentSessionFromServices,
  createAgentSessionServices,
  type ExtensionFactory,
  SessionManager,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { toolDefinition } from "../tools/definition.ts";
import { unlessAborted } from "../tree/changes.ts";
import { SubagentError } from "../tree/errors.ts";
import type { Link, Mount, MountSpec, Session } from "../tree/ports.ts";
import { childUi } from "./child-ui.ts";
import { fork } from "./fork.ts";
import { HookDeadlines } from "./hooks.ts";
import type { Inheritance } from "./inheritance.ts";
import { addProviders, checkModel, chooseModel, restoreModel } from "./models.ts";
import { resourceOptions } from "./resources.ts";
import { SdkSession } from "./sdk-session.ts";
import { missingTools, toolSelection } from "./tool-selection.ts";

function failIfAny(faults: string[]): void {
  if (faults.length === 0) return;
  const remedy = "A subagent does not run with part of its set-up missing. Ask the user to fix this, then try again.";
  throw new SubagentError("SUBAGENT_START_FAILED", `${faults.join("; ")}. ${remedy}`);
}

export function inProcess(inheritance: Inheritance): Mount {
  // Many loads at once would stall the root, so they go one at a time with the event loop free in between.
  let queue: Promise<unknown> = Promise.resolve();
  return async (spec, link, signal) => {
    const mail: ExtensionFactory = (pi) => {
      pi.on("turn_end", async ({ outcome, toolResults }, ctx) => {
        if (outcome !== "completed" || ctx.signal?.aborted) return;
        const letters = await link.endTurn(toolResults.length > 0 || ctx.hasPendingMessages());
        for (const letter of letters) pi.sendMessage(letter, { triggerTurn: false });
        return letters.length > 0 ? { continue: true } : undefined;
      });
    };
    const deadlines = new HookDeadlines(signal);
    const loading = queue.then(() => deadlines.loading(() => loadServices(inheritance, spec, mail)));
    queue = loading.catch(() => undefined).then(() => setImmediate());
    return open(await unlessAborted(loading, signal), inheritance, spec, link, deadlines, signal);
  };
}

async function loadServices(
  inheritance: Inheritance,
  spec: MountSpec,
  mail: ExtensionFactory,
): Promise<AgentSessionServices> {
  const { agentDir } = inheritance;
  // Without a settings manager of ours, the SDK trusts the folder.
  const settingsManager = SettingsManager.create(spec.cwd, agentDir, { projectTrusted: spec.trusted });
  const resourceLoaderOptions = resourceOptions(spec, inheritance, mail);
  const services = await createAgentSessionServices({
    cwd: spec.cwd,
    agentDir,
    settingsManager,
    resourceLoaderOptions,
  });
  failIfAny([
    ...settingsManager
      .drainErrors()
      .map(({ scope, path, error }) => `Cannot read ${path ?? `the ${scope} settings`}: ${error.message}`),
    ...services.resourceLoader.getExtensions().errors.map(({ path, error }) => `Extension ${path}: ${error}`),
    ...services.diagnostics.filter(({ type }) => type === "error").map(({ message }) => message),
  ]);
  await addProviders(services.modelRuntime, await inheritance.providers());
  return services;
}

async function open(
  services: AgentSessionServices,
  { themes }: Inheritance,
  spec: MountSpec,
  link: Link,
  deadlines: HookDeadlines,
  signal: AbortSignal,
): Promise<Session> {
  const { role, choice } = spec;
  const sessionManager = SessionManager.open(spec.history.sessionFile);
  const { fallback, ...selection } = choice
    ? chooseModel(services.modelRuntime, choice)
    : restoreModel(services.modelRuntime, sessionManager);
  if (spec.fork && selection.model) await fork(spec.fork, sessionManager, selection.model);
  const { session, modelFallbackMessage } = await createAgentSessionFromServices({
    services,
    sessionManager,
    ...selection,
    ...toolSelection(spec),
    customTools: spec.tools.map((tool) => toolDefinition(tool, (call, abort) => link.call(call, abort))),
  });

  const faults: string[] = [];
  let started = false;
  const dispose = async (): Promise<string[]> => {
    const missing = missingTools(role, session);
    // Disposing alone tells no extension, and MCP servers would live on.
    if (started) await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
    session.dispose();
    return [...faults, ...missing];
  };
  try {
    const facts = await checkModel(session, fallback ?? modelFallbackMessage);
    started = true;
    deadlines.apply(services.resourceLoader.getExtensions().extensions);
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
