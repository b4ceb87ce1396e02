// A script for Pi's codemode tool. It needs "toolset": "full".
const MAX_TRIES = 3;
const output_schema = { type: "object", properties: { summary: { type: "string" } }, required: ["summary"] };
const each = { output_schema, max_cost: 0.5, wait: true };

// A failed agent keeps its conversation, so asking it again repeats none of its work.
async function untilDone(name, prompt) {
  let result = await tools.subagent({ name, prompt, agent_type: "explore", ...each });
  // Only `failed` is tried again: `aborted` is somebody's decision, and `incomplete` may be a cap.
  for (let tries = 1; result.outcome === "failed" && tries < MAX_TRIES; tries++)
    result = await tools.ask_subagent({ name, prompt: "You were cut off. Carry on.", ...each });
  return `${name}: ${result.output?.summary ?? `${result.outcome}, ${result.error}`}`;
}

const folders = ["src", "docs"];
text(
  (await Promise.all(folders.map((name) => untilDone(name, `Say in one sentence what ${name}/ holds.`)))).join("\n"),
);
