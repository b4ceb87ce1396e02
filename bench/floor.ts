/** The least that a subagent extension can do: open a child in this process and send its text back. No store, no lock. */
import {
  createAgentSessionFromServices,
  createAgentSessionServices,
  SessionManager,
} from "@earendil-works/pi-coding-agent";

export default function floor(pi) {
  pi.registerTool({
    name: "subagent",
    description: "Runs a task in a background subagent, which reports when it is done.",
    parameters: { type: "object", properties: { name: { type: "string" }, prompt: { type: "string" } } },
    async execute(_id, { name, prompt }, _signal, _onUpdate, { cwd, model }) {
      const services = await createAgentSessionServices({ cwd });
      const { session } = await createAgentSessionFromServices({
        services,
        model,
        sessionManager: SessionManager.inMemory(cwd),
      });
      void session.prompt(prompt).then(() => {
        const report = { customType: "report", content: `${name}: ${session.getLastAssistantText()}`, display: true };
        session.dispose();
        pi.sendMessage(report, { deliverAs: "steer", triggerTurn: true });
      });
      return { content: [{ type: "text", text: "Started." }], details: {} };
    },
  });
}
