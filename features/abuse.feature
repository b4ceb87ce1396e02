Feature: Hostile conditions
  Careless extensions, stuck hooks, crashes, a stolen lock and a rival package take neither Pi nor an agent's work.

  @REL01 @real
  Scenario: An extension uses its ctx from a timer, after its child has ended
    Given the user has the extension "late.ts":
      """
      import fs from "node:fs";
      export default (pi) => pi.on("session_shutdown", (_event, ctx) => {
        if (!ctx.sessionManager.getSessionFile().includes("/histories/")) return;
        fetch(`${process.env.SCRIPTED_URL}/pause/work`).then(() => setTimeout(() => {
          ctx.ui.notify("Too late.");
          pi.appendEntry("late");
          pi.sendUserMessage("One more thing.");
          fs.writeFileSync(`${ctx.cwd}/mark`, "");
        }));
      });
      """
    And work is paused
    And the root has an idle agent "a"
    When work resumes
    Then "/work/app/mark" exists
    And the root has delegated to "b"
    And "a" has made 1 model call
    And no file under "/home/user/.pi/agent/subagents" contains "One more thing."
    And what the user was told does not say "Too late."

  @REL02 @real @extra
  Scenario: A child's start and shutdown leave the root's module state alone, and its siblings'
    Given the user has the extension "connection.ts":
      """
      let connection = "none";
      export default (pi) => {
        pi.on("session_start", () => { connection = connection === "none" ? "open" : "opened twice"; });
        pi.on("session_shutdown", () => { connection = "closed"; });
        pi.registerTool({ name: "connection", description: "Its state", parameters: { type: "object", properties: {} },
          execute: async () => ({ content: [{ type: "text", text: `It is ${connection}.` }] }) });
      };
      """
    And the root has delegated to "stays"
    And the root has an idle agent "leaves"
    When the root calls connection
    Then the result says "It is open."
    When "stays" calls connection
    Then the result says "It is open."

  @REL02 @real @extra
  Scenario: A child has its own copy of each file that an extension imports, and the extension keeps its path
    Given the user has the extension "counter/count.ts":
      """
      export const count = { loads: 0 };
      """
    And the user has the extension "counter/index.ts":
      """
      import { count } from "./count.js";
      export default (pi) => {
        count.loads++;
        const file = () => pi.getAllTools().find(({ name }) => name === "loads").sourceInfo.path;
        pi.registerTool({ name: "loads", description: "Its state", parameters: { type: "object", properties: {} },
          execute: async () => ({ content: [{ type: "text", text: `Loaded ${count.loads} from ${file().split("/").slice(-2)}.` }] }) });
      };
      """
    And the root has delegated to "a"
    And the root has delegated to "b"
    When "b" calls loads
    Then the result says "Loaded 1 from counter,index.ts."

  @REL02 @real @process @extra
  Scenario: Extensions in plain JavaScript keep their connections too, in whichever of their files
    Given the user has the extension "modern/package.json":
      """
      {"type": "module"}
      """
    And the user has the extension "modern/state.js":
      """
      export const state = { connection: "none" };
      """
    And the user has the extension "modern/index.js":
      """
      import { createRequire } from "node:module";
      import { state } from "./state.js";
      const require = createRequire(import.meta.url);
      const { basename } = require("node:path");
      export default (pi) => {
        pi.on("session_start", () => { state.connection = "open"; });
        pi.on("session_shutdown", () => { state.connection = "closed"; });
        pi.registerTool({ name: "modern", description: "Its state", parameters: { type: "object", properties: {} },
          execute: async () => ({ content: [{ type: "text", text: `${basename(import.meta.url)} is ${state.connection}.` }] }) });
      };
      """
    And the user has the extension "classic/state.cjs":
      """
      // An octal literal, which strict mode forbids
      module.exports = { connection: "none", mode: 0600 };
      """
    And the user has the extension "classic/index.js":
      """
      module.exports = (pi) => {
        const state = () => require("./state.cjs");
        pi.on("session_start", () => { state().connection = "open"; });
        pi.on("session_shutdown", () => { state().connection = "closed"; });
        pi.registerTool({ name: "classic", description: "Its state", parameters: { type: "object", properties: {} },
          execute: async () => ({ content: [{ type: "text", text: `It is ${state().connection}.` }] }) });
      };
      """
    And the root has delegated to "stays"
    And the root has an idle agent "leaves"
    When the root calls modern
    Then the result says "index.js is open."
    When the root calls classic
    Then the result says "It is open."
    When "stays" calls modern
    Then the result says "index.js is open."
    When "stays" calls classic
    Then the result says "It is open."

  @REL02 @real @extra
  Scenario Outline: A child <gets> the modules of one that has ended, if <condition>
    Given the user has the role "other" with "description: Another"
    And the user has the extension "starts.ts":
      """
      let starts = 0;
      export default (pi) => {
        pi.on("session_start", () => { starts++; });
        const self = {};
        pi.events.emit("subagents:child:identify", self);
        if (self.isChild) pi.on("session_shutdown", () => { <shutdown> });
        pi.registerTool({ name: "starts", description: "Its state", parameters: { type: "object", properties: {} },
          execute: async () => ({ content: [{ type: "text", text: `Starts: ${starts}.` }] }) });
      };
      """
    And the root has an idle agent "first"
    And the user runs "<command>"
    When the root has delegated to "second" as "<role>"
    And the root has delegated to "third"
    And "second" calls starts
    Then the result says "Starts: <starts>."

    Examples:
      | gets         | condition             | role    | shutdown           | command                                         | starts |
      | gets         | it has the same role  | general |                    | true                                            | 2      |
      | does not get | it has another role   | other   |                    | true                                            | 1      |
      | does not get | their shutdown failed | general | throw new Error(); | true                                            | 1      |
      | does not get | the file has changed  | general |                    | touch /home/user/.pi/agent/extensions/starts.ts | 1      |

  @REL03 @REL03.1 @real @extra
  Scenario: A start hook that never returns meets its deadline, and is named
    Given the probe extension is installed
    And opening is paused
    When the root delegates to "a"
    And 30 seconds pass
    Then the call fails with SUBAGENT_START_FAILED saying "probe.ts failed in session_start: it did not finish within 30 s"
    And the lock is free

  @REL03 @REL03.1 @real @extra
  Scenario: A shutdown hook that never returns meets its deadline, and is named
    Given the probe extension is installed
    And closing is paused
    And the root has delegated to "a"
    When "a" answers "Done."
    And 5 seconds pass
    Then the root is given a report from "a" saying "Done.…probe.ts failed in session_shutdown: it did not finish within 5 s"

  @REL03 @REL03.2 @REL03.3 @real
  Scenario: A stuck input hook keeps its agent busy and the lock held, and does not block quitting
    Given the probe extension is installed
    And input is paused
    And the root delegates to "a"
    And something has reached input
    When the user writes "/agents stop a"
    And the root asks "a" "Hello?"
    Then the call fails with SUBAGENT_BUSY
    And the lock is held
    And what the user was told says "1 agent has not stopped yet"
    When the user quits
    And input resumes
    And the user resumes the session
    Then the root has asked "a" "Hello?"

  @REL04 @fake @real @extra
  Scenario: After a kill in the middle of an opening, every accepted agent is listed and can be asked
    Given the probe extension is installed
    And the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And opening is paused
    And "lead" delegates to "y"
    And something has reached opening
    When Pi is killed
    And opening resumes
    And the user resumes the session
    And the user writes "/agents"
    Then what the user was told says "lead (lead): interrupted…x (general): interrupted"
    And the root has asked "lead" "Carry on."
    And "lead" has asked "x" "Carry on."

  @REL05 @REL05.1 @real @changes-history
  Scenario: A window that stalls and loses its lock stops its agents, and writes no more
    Given the root has delegated to "old"
    And the window stalls until its lock is stale
    And the user opens the same session in a second window
    And the root has delegated to "new"
    When the user turns to the first window
    And Pi is sent SIGCONT
    Then what the user was told says "this window's agents were stopped. Another window took over"
    And the file of the root holds the children "old" and "new"
    And the root has no report from "old"
    When the root delegates to "third"
    Then the call fails with ROOT_SCOPE_IN_USE
    And the root is given a report from "old" saying "lost the lock"

  @REL05 @REL05.2 @real @changes-history
  Scenario: A window that has lost its lock lives on, and leaves the new lock alone
    Given the root has delegated to "old"
    And the window stalls until its lock is stale
    And the user opens the same session in a second window
    And the root has delegated to "new"
    When the user turns to the first window
    And Pi is sent SIGCONT
    Then what the user was told says "this window's agents were stopped. Another window took over"
    When the user quits
    Then the lock is held
    When "new" answers "Done."
    Then the store has "new" as idle

  @REL06 @REL06.1 @REL06.2 @real @tui @extra
  Scenario: A /reload that stops agents leaves no command or MCP server running, and the agent can be asked again
    Given the user sets on_reload to "stop"
    And the trusted project "/work/app" allows "/work/b"
    And the user has trusted "/work/b"
    And the project "/work/b" has the MCP server "loud" with direct exposure
    And the root has delegated to "b" in "/work/b"
    And "b" runs "echo $$ > pid; sleep 600"
    And the process in "/work/b/pid" is running
    And the process in "/work/b/mcp.pid" is running
    When the user writes "/reload"
    Then the screen says "Reloaded"
    And the process in "/work/b/pid" is gone
    And the process in "/work/b/mcp.pid" is gone
    And the root has asked "b" "Carry on."

  @REL06 @REL06.1 @REL06.2 @real
  Scenario Outline: Leaving the session in mid-run leaves no command or MCP server running
    Given the trusted project "/work/app" allows "/work/b"
    And the user has trusted "/work/b"
    And the project "/work/b" has the MCP server "loud" with direct exposure
    And the root has delegated to "b" in "/work/b"
    And "b" runs "echo $$ > pid; sleep 600"
    And the process in "/work/b/pid" is running
    And the process in "/work/b/mcp.pid" is running
    When the user <leaves>
    Then the process in "/work/b/pid" is gone
    And the process in "/work/b/mcp.pid" is gone
    And the lock is free
    And the root has delegated to "b"

    Examples:
      | leaves               |
      | starts a new session |
      | forks the session    |

  @A13 @A13.5 @REL07 @fake @real @extra
  Scenario: A store of format 1 opens whole
    When the user resumes the session that test/fixtures/format-1 holds
    And the user writes "/agents"
    Then what the user was told says "mapper (explore): idle…lead (lead): interrupted…  tester (general): interrupted"
    When the root has asked "mapper" "Again."
    Then the conversation sent for "mapper" says "Map the code.…Three files.…Again."
    When the root has asked "lead" "Carry on."
    And "lead" has asked "tester" "Carry on."
    Then the system prompt of "lead" says "You lead the release."
    And the conversation sent for "lead > tester" says "Run the tests.…Carry on."

  @REL08 @real @changes-prompt
  Scenario: Beside another package that owns the name subagent, Pi starts and says so, and the README's remedy works
    Given an extension at "/work/rival/extensions/index.ts" with the tool subagent
    And Pi's settings include packages listing "/home/package", "/work/rival"
    When the user writes "Hello."
    Then the description of subagent for the root says "From /work/rival"
    And the tools of the root exclude ask_subagent
    And what the user was told says "/work/rival…already has a tool named subagent…pi config"
    When the user writes "/agents"
    Then the conversation sent for the root says "/agents"
    When the user quits
    And Pi's settings include {"packages": ["/home/package", {"source": "/work/rival", "extensions": []}]}
    And the user resumes the session
    Then the root has delegated to "a"

  @C02 @C02.1
  Scenario: A read-only store refuses new work, and its data stays whole
    Given the root has an idle agent "a"
    And the store's files are noted
    And the disk is read-only
    When the root asks "a" "Again."
    Then the call fails with STORE_ERROR saying "EROFS"
    And the store's files are as they were
