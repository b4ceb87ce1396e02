/** Tells a rate limit or an overload from a spent quota, and reads how long the provider wants us to wait. */
import {
  type AssistantMessage,
  isContextOverflow,
  isRetryableAssistantError,
  type ProviderResponse,
} from "@earendil-works/pi-ai";
import { oneLine } from "../shared/text.ts";
import type { ProviderLimit } from "../tree/session-port.ts";

/** A wait that is longer than this is a usage limit, whatever the provider calls it. */
const LONGEST_RATE_LIMIT_MS = 5 * 60_000;
const SHORTEST_WAIT_MS = 100;

const RATE =
  /\b(429|529)\b|overloaded|rate.?limit|too many requests|throttl|high demand|at capacity|resource.?exhausted/i;
const USAGE = /usage.?limit|spend.?limit|credit.?balance|insufficient.?(quota|credits|balance)|out of budget/i;
const PER_DAY = /per.?day/i;
/** Google and OpenAI mention quotas and billing in such a limit too. */
const PER_MINUTE = /per.?min/i;
/** Pi's Codex adapter calls every 429 a usage limit, and adds a plan or a time only to a real one. */
const CODEX_RATE = /^You have hit your ChatGPT usage limit\.$/;
/** OpenAI sends these as a 429, and no wait would help. */
const TOO_LARGE = /request too large/i;

const UNITS_MS: Record<string, number> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const SPAN =
  /(?:(?:try again|retry|resets?) (?:in|after)|retryDelay\W+|server requested)\s*(~?)((?:[\d.]+ ?[a-z]+,? ?)+)/i;

/** Such as "try again in 4h36m54.7s", "Try again in ~12 min" or "regain access on 2026-01-01 at 00:00 UTC". */
function waitInWords(error: string, now: number): number | undefined {
  const [, day, time] = /regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/.exec(error) ?? [];
  if (day) return Date.parse(`${day}T${time}Z`) - now;
  const [, isRounded, span] = SPAN.exec(error) ?? [];
  const parts = [...(span ?? "").toLowerCase().matchAll(/([\d.]+) ?(ms|[smhd])/g)];
  const ms = parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNITS_MS[unit] ?? 0), 0);
  return parts.length > 0 ? ms + (isRounded ? 30_000 : 0) : undefined;
}

/** `Retry-After` is a number of seconds, or a date. */
function waitInHeaders(headers: ProviderResponse["headers"], now: number): number | undefined {
  const { "retry-after-ms": ms, "retry-after": after = "" } = headers;
  return [Number(ms || Number.NaN), Number(after || Number.NaN) * 1000, Date.parse(after) - now].find(Number.isFinite);
}

export function isWorthRetrying(reply: AssistantMessage): boolean {
  return isRetryableAssistantError(reply) && !isContextOverflow(reply);
}

/** Undefined unless the reply is a refusal for one of the provider's limits. */
export function limitIn(
  reply: AssistantMessage,
  response?: ProviderResponse,
  now = Date.now(),
): ProviderLimit | undefined {
  const { status, headers = {} } = response ?? {};
  const error = reply.errorMessage?.slice(0, 4_000) ?? "";
  if (reply.stopReason !== "error" || TOO_LARGE.test(error) || isContextOverflow(reply)) return undefined;
  const named = waitInHeaders(headers, now) ?? waitInWords(error, now);
  const waitMs = Number.isFinite(named) ? Math.max(Number(named), SHORTEST_WAIT_MS) : undefined;
  const isRate =
    status === 429 ||
    status === 529 ||
    RATE.test(error) ||
    CODEX_RATE.test(error) ||
    (status === 503 && waitMs !== undefined);
  // Pi does not export its list of spent quotas, but they are the rate limits that it would not retry.
  const isSpentForPi = isRate && !isRetryableAssistantError({ ...reply, errorMessage: `429 ${error}` });
  const isUsage =
    headers["anthropic-ratelimit-unified-status"] === "rejected" ||
    status === 402 ||
    (isRate && (PER_DAY.test(error) || Number(waitMs) > LONGEST_RATE_LIMIT_MS)) ||
    (!PER_MINUTE.test(error) && !CODEX_RATE.test(error) && (isSpentForPi || USAGE.test(error)));
  if (!isUsage && !isRate) return undefined;
  // The message within a JSON body, where there is one.
  const [, words = error] = /.*"message\\?":\s*\\?"([^"\\{]+)/s.exec(error) ?? [];
  return { kind: isUsage ? "usage" : "rate", error: oneLine(words, 160), waitMs };
}
