import type { Api, Model } from "@earendil-works/pi-ai";
import {
  type AgentSession,
  type ModelRegistry,
  type ModelRuntime,
  resolveCliModel,
  type SessionManager,
} from "@earendil-works/pi-coding-agent";
import { Value } from "@sinclair/typebox/value";
import { roleKeys } from "../shared/role-schema.ts";
import { quote, SubagentError } from "../tree/errors.ts";
import type { ModelChoice, SessionFacts } from "../tree/ports.ts";
import type { Thinking } from "../tree/types.ts";
import type { Providers } from "./inheritance.ts";

interface Selection {
  model?: Model<Api>;
  thinkingLevel?: Thinking;
  /** The model that the history names. `missing` says that we looked it up ourselves, and did not find it. */
  recorded?: { name: string; missing: boolean };
}

export async function providersOf(registry: ModelRegistry): Promise<Providers> {
  const providers: Providers = { configs: [], native: [], keys: [] };
  // Providers without models are skipped, such as the llama.cpp one that Pi always has. Each provider that a child
  // registers makes it refresh its model list twice more.
  const withModels = new Set(registry.getAll().map(({ provider }) => provider));
  for (const id of registry.getRegisteredProviderIds().filter((id) => withModels.has(id))) {
    const [config, native] = [registry.getRegisteredProviderConfig(id), registry.getRegisteredNativeProvider(id)];
    if (native) providers.native.push(native);
    if (config) providers.configs.push([id, config]);
  }
  for (const id of new Set(registry.getAvailable().map((model) => model.provider))) {
    const key = registry.getProviderAuthStatus(id).source === "runtime" && (await registry.getApiKeyForProvider(id));
    if (key) providers.keys.push([id, key]);
  }
  return providers;
}

/**
 * Copies the root's providers into a child's own model runtime. If they shared a runtime, the child's extensions could
 * unregister a provider that the root is using.
 */
export async function addProviders(runtime: ModelRuntime, { configs, native, keys }: Providers): Promise<void> {
  const own = new Set(runtime.getRegisteredProviderIds());
  for (const provider of native) if (!own.has(provider.id)) runtime.registerNativeProvider(provider);
  for (const [id, config] of configs) if (!own.has(id)) runtime.registerProvider(id, config);
  for (const [id, key] of keys) await runtime.setRuntimeApiKey(id, key);
  if (keys.length > 0 || runtime.getRegisteredProviderIds().length > own.size)
    await runtime.refresh({ allowNetwork: false });
}

/** Whether the ids of several models contain the pattern, which may end in a thinking level such as `:high`. */
function namesSeveral(runtime: ModelRuntime, pattern: string): boolean {
  const part = pattern.toLowerCase().replace(/:[a-z]+$/, "");
  return runtime.getModels().filter(({ id }) => id.toLowerCase().includes(part)).length > 1;
}

export function chooseModel(
  modelRuntime: ModelRuntime,
  { pattern, thinking, parentModel, parentThinking }: ModelChoice,
): Selection {
  if (pattern) {
    // For an unknown id Pi invents a model, whose first request would fail. So we check that the model really exists.
    const { model, thinkingLevel } = resolveCliModel({ cliModel: pattern, modelRuntime });
    if (model && modelRuntime.getModel(model.provider, model.id)) {
      return { model, thinkingLevel: thinking ?? thinkingLevel ?? parentThinking };
    }
    const usable = modelRuntime.getAvailableSnapshot().map(({ provider, id }) => `${provider}/${id}`);
    const cause = !model && namesSeveral(modelRuntime, pattern) ? "names several models" : "matches no model";
    throw new SubagentError(
      "MODEL_UNAVAILABLE",
      `${quote(pattern)} ${cause}. Use one such as: ${usable.slice(0, 20).join(", ")}.`,
    );
  }
  const model =
    parentModel &&
    (modelRuntime.getModel(parentModel.provider, parentModel.id) ??
      resolveCliModel({ cliProvider: parentModel.provider, cliModel: parentModel.id, modelRuntime }).model);
  if (model && model.id === parentModel?.id) return { model, thinkingLevel: thinking ?? parentThinking };
  const which = parentModel ? `Your model ${parentModel.provider}/${parentModel.id}` : "Your model";
  throw new SubagentError(
    "PARENT_MODEL_UNAVAILABLE",
    `${which} is not available to subagents. Switch model, or use a role that names one.`,
  );
}

/**
 * Pi restores a history's model only if the history has a message, and otherwise silently uses the defaults. In that
 * case we select the recorded model ourselves.
 */
export function restoreModel(runtime: ModelRuntime, history: SessionManager): Selection {
  const { messages, model: recorded, thinkingLevel } = history.buildSessionContext();
  if (!recorded) return {};
  const name = `${recorded.provider}/${recorded.modelId}`;
  if (messages.length > 0) return { recorded: { name, missing: false } };
  const model = runtime.getModel(recorded.provider, recorded.modelId);
  return {
    model,
    thinkingLevel: Value.Check(roleKeys.thinking, thinkingLevel) ? thinkingLevel : undefined,
    recorded: { name, missing: !model },
  };
}

/** Throws unless the session could send a request. `replaced` names the model that could not be restored, if any. */
export async function checkModel(
  { model, thinkingLevel, modelRuntime }: AgentSession,
  replaced?: string,
): Promise<SessionFacts> {
  if (!model || !modelRuntime.getProvider(model.provider)) {
    throw new SubagentError(
      "MODEL_UNAVAILABLE",
      "No model is available for this subagent. Ask the user to run /login.",
    );
  }
  const { provider, id } = model;
  if (!modelRuntime.hasConfiguredAuth(provider) && !(await modelRuntime.checkAuth(provider))) {
    throw new SubagentError(
      "MODEL_AUTH_UNAVAILABLE",
      `There is no API key for ${provider}/${id}. Ask the user to run /login ${provider}.`,
    );
  }
  const fallback = replaced && `Model fallback: Could not restore model ${replaced}. Using ${provider}/${id}.`;
  return { model: { provider, id }, thinking: thinkingLevel, ...(fallback && { fallback }) };
}
