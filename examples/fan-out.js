// A script for Pi's codemode tool. It needs "toolset": "full", for `wait`.
const delegate = (name, prompt) => tools.subagent({ name, prompt, agent_type: "explore", wait: true });

// Fan out: three reviews at once. Each call resolves to its agent's report.
const angles = ["security", "tests", "style"];
const reviews = await Promise.all(angles.map((angle) => delegate(`review-${angle}`, `Review src/ for ${angle}.`)));

// Chain: a fourth agent works from what they found.
text(await delegate("summary", `Merge these reviews into one list, worst first:\n\n${reviews.join("\n\n")}`));
