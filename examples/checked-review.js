// A script for Pi's codemode tool. It needs "toolset": "full".
const typed = (name, prompt, properties) => {
  const output_schema = { type: "object", properties, required: Object.keys(properties) };
  return tools.subagent({ name, prompt, agent_type: "explore", output_schema, wait: true });
};

const review = await typed("review", "Review src/ for defects. Give each with its file and line.", {
  findings: { type: "array", items: { type: "string" } },
});
if (review.outcome !== "completed") throw new Error(`The review did not finish: ${review.error}`);

// Each finding goes to an agent that has not seen the reviewer's reasons.
const verdicts = await Promise.all(
  review.output.findings.map(async (finding, at) => {
    const prompt = `Read the code, and try to disprove this claim about it:\n\n${finding}`;
    const { output } = await typed(`check-${at + 1}`, prompt, { holds: { type: "boolean" }, why: { type: "string" } });
    if (!output) return `Unchecked: ${finding}`;
    return `${output.holds ? "Confirmed" : "Disproved"}: ${finding} (${output.why})`;
  }),
);
text(verdicts.join("\n") || "No findings.");
