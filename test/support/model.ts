/**
 * The scripted model behind every test, fake or real. A request stays open until `script` or a test replies to it.
 *
 * request: { agent, model, thinking, apiKey, system, tools, messages: [{ role, text, calls }], open, reply() }
 *          and over HTTP { api, body, session }
 * reply:   { text, thinking, calls: [{ name, args }], cutOff, error, status, isBilled }
 *          or { limit: "rate" | "usage", seconds }, which each API words in its own way
 */
export class ScriptedModel {
  requests = [];
  /** May return a reply, or a promise of one. */
  script = (_request) => undefined;
  /** Over HTTP, begin each reply with signed thinking, if the request has thinking on. */
  signsThinking = false;
  /** How many of the agents' requests it serves at once. The root's own are not counted, and never refused. */
  atOnce = Number.POSITIVE_INFINITY;
  /** By model, the reply to each request of an agent's while that model's quota is spent. */
  spent = new Map();
  #callCount = 0;

  /** `onPiece` receives what `request.stream()` sends ahead of the reply: text, or part of a call. Resolves undefined on abort. */
  ask(fields, signal, onPiece = () => {}) {
    const { promise, resolve } = Promise.withResolvers();
    const request = {
      ...fields,
      agent: agentOf(fields),
      open: true,
      stream: (piece) => onPiece(piece.name ? { ...piece, id: `call_${++this.#callCount}` } : piece),
      reply: (reply) => {
        const calls = reply?.calls?.map((call) => ({ ...call, id: `call_${++this.#callCount}` }));
        request.open = false;
        request.limit = reply?.limit;
        resolve(reply && { ...reply, calls });
        return calls;
      },
    };
    const abort = () => request.reply(undefined);
    signal.addEventListener("abort", abort);
    this.requests.push(request);
    const limited = request.agent === "root" ? undefined : (this.spent.get(request.model) ?? this.#overload());
    if (limited) request.reply(limited);
    else Promise.resolve(this.script(request)).then((reply) => reply && request.reply(reply));
    // Node keeps a combined signal alive for as long as it has a listener.
    return promise.finally(() => signal.removeEventListener("abort", abort));
  }

  /** The agents' requests that wait for a reply. */
  get open() {
    return this.requests.filter(({ open, agent }) => open && agent !== "root");
  }

  #overload() {
    return Number.isFinite(this.atOnce) && this.open.length > this.atOnce ? { limit: "rate" } : undefined;
  }

  of(agent) {
    return this.requests.filter((request) => request.agent === agent);
  }
}

/** Every reply uses 1,000 input and 100 output tokens, which costs one cent. */
export const USAGE = { input: 1000, output: 100, cost: 0.01 };

const INTRODUCTION = /^(?:\[Subagent notice.*?\] )?You are the subagent ("(?:[^"\\]|\\.)*")/m;

/** "root", or the path of names that a child's first task brings, such as "lead > tester". A fork's own is the last. */
function agentOf({ system, messages }) {
  if (/summarization assistant/.test(system)) return "summarizer";
  const texts = messages.filter(({ role }) => role === "user").map(({ text }) => text);
  // A fork has its runtime note in a message. A history that is opened as a session has none, and is a root.
  if (![system, ...texts].some((text) => text.includes("You are a subagent"))) return "root";
  const quoted = texts.map((text) => INTRODUCTION.exec(text)?.[1]).findLast(Boolean);
  return quoted ? JSON.parse(quoted) : "root";
}
