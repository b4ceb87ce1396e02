// A script for Pi's codemode tool. It needs "toolset": "full".
const files = (await tools.bash({ command: "ls src/*.ts" })).output.trim().split("\n");

const output_schema = {
  type: "object",
  properties: { todos: { type: "array", items: { type: "string" } } },
  required: ["todos"],
};

// Map: one agent for each file. Those past the live limit wait in the queue.
const results = await Promise.all(
  files.map((file) => {
    const prompt = `List the TODO comments in ${file} that are still true.`;
    return tools.subagent({ name: file, prompt, agent_type: "explore", output_schema, wait: true });
  }),
);

// Reduce: in plain code, which costs nothing. A failed agent has no output, and must not pass for a clean file.
const done = results.filter(({ outcome }) => outcome === "completed");
text({
  todos: done.flatMap(({ name, output }) => output.todos.map((todo) => `${name}: ${todo}`)),
  unread: results.filter((result) => !done.includes(result)).map(({ name, error }) => `${name}: ${error}`),
});
