/** A child's model: choosing it, and restoring it from the history. */
import type { Api, Model } from "@earendil-works/pi-ai";
import {
  type AgentSession,
  type ModelRegistry,
  type ModelRuntime,
  resolveCliModel,
  type SessionManager,
} from "@earendil-works/pi-coding-agent";
import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { type ModelChoice, type ModelRef, nameOf } from "../model/agent.ts";
import { quote, SubagentError } from "../model/errors.ts";
import { roleKeys, type Thinking } from "../model/role.ts";
import { firstOf } from "../shared/figures.ts";
import type { SessionFacts } from "../tree/session-port.ts";
import { containsCode, type Providers } from "./inheritance.ts";

interface Selection {
  model?: Model<Api>;
  thinkingLevel?: Thinking;
  /** The model that the history names. `missing` says that we looked it up ourselves, and did not find it. */
  recorded?: { name: string; missing: boolean };
  /** Says that this is not the model that was asked for. */
  note?: string;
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
 * unregister a provider that the root is using. Resolves to the ids of the copies that are made of code.
 */
export async function addProviders(runtime: ModelRuntime, { configs, native, keys }: Providers): Promise<string[]> {
  const own = new Set(runtime.getRegisteredProviderIds());
  for (const provider of native) if (!own.has(provider.id)) runtime.registerNativeProvider(provider);
  for (const [id, config] of configs) if (!own.has(id)) runtime.registerProvider(id, config);
  for (const [id, key] of keys) await runtime.setRuntimeApiKey(id, key);
  if (keys.length > 0 || runtime.getRegisteredProviderIds().length > own.size)
    await runtime.refresh({ allowNetwork: false });
  return [...native.map(({ id }) => id), ...configs.filter(containsCode).map(([id]) => id)].filter(
    (id) => !own.has(id),
  );
}

/** Claude Code's words for a size of model. Role files use them whoever the provider is. */
const ALIAS = /^(sonnet|opus|haiku|fable)(?::(\w+))?$/i;
/** As in Claude Code's `opus[1m]`. In Pi a model has one context size. */
const CONTEXT_SIZE = /\[\d+[km]\]/i;

type Match = Selection & { model: Model<Api> };

/**
 * Pi's own matching, one provider at a time. Left to itself it would search the whole catalogue, and pick a model that
 * the user has no key for. For an unknown id it invents a model, so we keep only those that are in `among`.
 */
function matches(modelRuntime: ModelRuntime, pattern: string, among: Model<Api>[]): Match[] {
  return [...new Set(among.map(({ provider }) => provider))].flatMap((cliProvider) => {
    const { model, thinkingLevel } = resolveCliModel({ cliProvider, cliModel: pattern, modelRuntime });
    return model && among.some((usable) => nameOf(usable) === nameOf(model)) ? { model, thinkingLevel } : [];
  });
}

const MAX_OFFERED = 20;

/** Those of the parent's provider come first, and the cheapest first among them. */
function offerOf(models: Model<Api>[], isParents: (model: ModelRef) => boolean): string {
  const priceOf = ({ cost }: Model<Api>): number => cost.input + cost.output || Number.MAX_VALUE;
  const ordered = models.toSorted((a, b) => Number(isParents(b)) - Number(isParents(a)) || priceOf(a) - priceOf(b));
  const priced = (model: Model<Api>): string =>
    `${nameOf(model)} (${isUnpriced(model) ? "no price known" : `$${model.cost.input}, $${model.cost.output}`})`;
  return `Use one of these, priced per million tokens in and out: ${firstOf(ordered.map(priced), MAX_OFFERED)}.`;
}

export const isUnpriced = ({ cost }: Model<Api>): boolean => !cost.input && !cost.output;

/** A whole name comes first, then a whole id, then a part of one; and within each, the parent's provider. */
function matchPattern(runtime: ModelRuntime, pattern: string, parent: ModelRef | undefined, isNamed = false): Match {
  const isParents = ({ provider }: ModelRef): boolean => provider === parent?.provider;
  const usable = runtime.getAvailableSnapshot().toSorted((a, b) => Number(isParents(b)) - Number(isParents(a)));
  const is = (name: string): boolean =>
    [pattern, pattern.replace(/:[a-z]+$/, "")].some((typed) => typed.toLowerCase() === name.toLowerCase());
  const refuse = (cause: string, models: Model<Api>[]): SubagentError =>
    new SubagentError("MODEL_UNAVAILABLE", `${quote(pattern)} ${cause}. ${offerOf(models, isParents)}`);

  const found = matches(runtime, pattern, usable);
  const byId = found.filter(({ model }) => is(model.id));
  const named = found.find(({ model }) => is(nameOf(model))) ?? byId.find(({ model }) => isParents(model));
  if (!named && byId.length > 1)
    throw refuse(
      "names several models",
      byId.map(({ model }) => model),
    );
  // A full name is selected even without a key, so that `factsIfUsable` says which login is missing.
  const locked = (): Match[] =>
    matches(
      runtime,
      pattern,
      runtime.getModels().filter((model) => is(nameOf(model))),
    );
  const best = named ?? byId[0] ?? found[0] ?? locked()[0];
  if (best) return best;
  if (CONTEXT_SIZE.test(pattern)) return matchPattern(runtime, pattern.replace(CONTEXT_SIZE, ""), parent, isNamed);

  const [, alias, level] = ALIAS.exec(pattern) ?? [];
  if (!alias || isNamed) throw refuse("matches no model that the user can call", usable);
  const model = parentsModel(runtime, parent);
  return {
    model,
    thinkingLevel: Value.Check(roleKeys.thinking, level) ? level : undefined,
    note: `The user has no ${quote(alias)} model, so it uses yours, ${nameOf(model)}.`,
  };
}

function parentsModel(modelRuntime: ModelRuntime, parent: ModelRef | undefined): Model<Api> {
  const model =
    parent &&
    (modelRuntime.getModel(parent.provider, parent.id) ??
      resolveCliModel({ cliProvider: parent.provider, cliModel: parent.id, modelRuntime }).model);
  if (model && model.id === parent?.id) return model;
  throw new SubagentError(
    "PARENT_MODEL_UNAVAILABLE",
    `Your model${parent ? ` ${nameOf(parent)}` : ""} is not available to subagents. Switch model, or use a role that names one.`,
  );
}

export function chooseModel(
  runtime: ModelRuntime,
  { pattern, isNamed, thinking, parentModel, parentThinking }: ModelChoice,
): Match {
  const chosen: Match = pattern
    ? matchPattern(runtime, pattern, parentModel, isNamed)
    : { model: parentsModel(runtime, parentModel) };
  return { ...chosen, thinkingLevel: thinking ?? chosen.thinkingLevel ?? parentThinking };
}

/** Throws unless each is a model that the user can call. */
export function fallbackModels(runtime: ModelRuntime, patterns: string[], own: ModelRef | undefined): Model<Api>[] {
  try {
    return patterns.map((pattern) => requireKey(runtime, matchPattern(runtime, pattern, own).model));
  } catch (error) {
    if (!(error instanceof SubagentError)) throw error;
    const where = "It is named in the role's fallbackModels, or the fallback_models setting.";
    throw new SubagentError(error.code, `A fallback model cannot be used: ${error.message} ${where}`);
  }
}

function noKeyFor(model: ModelRef): SubagentError {
  return new SubagentError(
    "MODEL_AUTH_UNAVAILABLE",
    `There is no API key for ${nameOf(model)}. Ask the user to run /login ${model.provider}.`,
  );
}

export function requireKey(runtime: ModelRuntime, model: Model<Api>): Model<Api> {
  if (!runtime.hasConfiguredAuth(model.provider)) throw noKeyFor(model);
  return model;
}

/** Pi restores the model of a history's last reply, which may be a fallback. This entry names the agent's own. */
const OWN_MODEL = "subagent-model";
const OwnModel = Type.Object({ provider: Type.String(), id: Type.String(), thinking: roleKeys.thinking });

export function recordOwnModel({ sessionManager, model, thinkingLevel }: AgentSession): void {
  if (model)
    sessionManager.appendCustomEntry(OWN_MODEL, { provider: model.provider, id: model.id, thinking: thinkingLevel });
}

/**
 * Pi restores a history's model only if the history has a message, and otherwise silently uses the defaults. In that
 * case we select the recorded model ourselves.
 */
export function restoreModel(runtime: ModelRuntime, history: SessionManager): Selection {
  const { messages, model: recorded, thinkingLevel } = history.buildSessionContext();
  const entry = history.getBranch().findLast((entry) => entry.type === "custom" && entry.customType === OWN_MODEL);
  if (entry?.type === "custom" && Value.Check(OwnModel, entry.data)) {
    const model = runtime.getModel(entry.data.provider, entry.data.id);
    const isUsable = model !== undefined && runtime.hasConfiguredAuth(model.provider);
    const own = { name: nameOf(entry.data), missing: !isUsable };
    return isUsable ? { model, thinkingLevel: entry.data.thinking, recorded: own } : { recorded: own };
  }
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
export async function factsIfUsable(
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
  if (!modelRuntime.hasConfiguredAuth(provider) && !(await modelRuntime.checkAuth(provider))) throw noKeyFor(model);
  const fallback = replaced && `Model fallback: Could not restore model ${replaced}. Using ${nameOf(model)}.`;
  return { model: { provider, id }, thinking: thinkingLevel, ...(fallback && { fallback }) };
}
