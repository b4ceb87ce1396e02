/**
 * How each API refuses a request for a rate limit or a usage limit, as `{ status, headers, body }`. `seconds` is the
 * wait that the provider names, if it names one. The forms are from the providers' error references and Pi's adapters.
 */
const retryAfter = (seconds) => (seconds === undefined ? {} : { "retry-after": String(seconds) });

const openAi = {
  rate: (seconds) => ({
    status: 429,
    headers: retryAfter(seconds),
    body: { error: { message: "Rate limit reached for requests.", type: "requests", code: "rate_limit_exceeded" } },
  }),
  usage(seconds) {
    const error =
      seconds === undefined
        ? { message: "You exceeded your current quota, please check your plan and billing details." }
        : { message: `Rate limit reached on requests per day (RPD). Please try again in ${seconds}s.` };
    return { status: 429, body: { error: { ...error, code: seconds ? "rate_limit_exceeded" : "insufficient_quota" } } };
  },
};

const anthropicError = (type, message) => ({ type: "error", error: { type, message } });

/** Google words both limits alike. Only the quota's id tells them apart. */
const googleError = (period, seconds) => ({
  status: 429,
  body: {
    error: {
      code: 429,
      message: "You exceeded your current quota, please check your plan and billing details.",
      status: "RESOURCE_EXHAUSTED",
      details: [
        { violations: [{ quotaId: `GenerateRequestsPer${period}PerProjectPerModel` }] },
        ...(seconds === undefined ? [] : [{ retryDelay: `${seconds}s` }]),
      ],
    },
  },
});

export const LIMITS = {
  "openai-completions": openAi,
  "openai-responses": openAi,
  "openai-codex-responses": {
    rate: openAi.rate,
    usage(seconds) {
      const resets_at = seconds && Math.round(Date.now() / 1000 + seconds);
      return { status: 429, body: { error: { type: "usage_limit_reached", plan_type: "plus", resets_at } } };
    },
  },
  "anthropic-messages": {
    rate: (seconds) =>
      seconds === undefined
        ? { status: 529, body: anthropicError("overloaded_error", "Overloaded") }
        : { status: 429, headers: retryAfter(seconds), body: anthropicError("rate_limit_error", "Rate limited.") },
    usage: (seconds) =>
      seconds === undefined
        ? { status: 400, body: anthropicError("invalid_request_error", "Your credit balance is too low.") }
        : {
            status: 429,
            headers: { ...retryAfter(seconds), "anthropic-ratelimit-unified-status": "rejected" },
            body: anthropicError("rate_limit_error", "This request would exceed your account's rate limit."),
          },
  },
  "google-generative-ai": {
    rate: (seconds) => googleError("Minute", seconds),
    usage: (seconds) => googleError("Day", seconds),
  },
};

/** The refusal that a reply stands for, if it has a `limit`, or an `error` and nothing before it. */
export function refusalOf({ limit, seconds, error, status = 400, text, isBilled }, api = "openai-completions") {
  if (limit) return LIMITS[api][limit](seconds);
  return error && !text && !isBilled ? { status, body: { error: { message: error } } } : undefined;
}
