Feature: A child has no power that the user took from the root
  The setting tool_limits says which limits on the root's tools bind its agents. By default all do: its flags, and
  whatever an extension has switched off.

  Background:
    Given the user has the role "lead" with "allowSubagents: true"
    And the user has the role "tester" with "tools: read, bash"

  @LIM01 @LIM01.1 @real @process
  Scenario: Excluded tools bind every depth, and with edit and write the shell goes too
    Given Pi is started with "--exclude-tools write,edit"
    When the root has delegated to "lead" as "lead"
    And "lead" has delegated to "a"
    Then the tools of "lead" are exactly read, subagent, ask_subagent
    And the tools of "lead > a" are exactly read
    When "lead > a" runs "echo Changed > note.txt"
    Then "/work/app/note.txt" does not exist

  @LIM01 @LIM01.2 @real @process @changes-prompt @changes-history @extra
  Scenario: Pi's plan mode binds the tasks that start while it is on
    Given Pi's settings include extensions listing "/home/package/node_modules/@earendil-works/pi-coding-agent/examples/extensions/plan-mode"
    And the user has the role "boss" with "tools: read, subagent\nallowSubagents: true"
    When the user writes "/plan"
    And the root has delegated to "boss" as "boss"
    And "boss" has delegated to "tester" as "tester"
    Then the tools of "boss > tester" are exactly read
    When the root has delegated to "a"
    Then the tools of "a" are exactly read
    When "a" answers "I could only read."
    Then the root is given a report from "a" saying "It did not have bash, edit, write, because of the limits on its parent's tools."
    When the user writes "/plan"
    And the root has asked "a" "Now do it."
    Then the tools of "a" are exactly read, bash, edit, write

  @LIM01 @LIM01.2 @real @changes-prompt
  Scenario: A tool that is switched off in a lead stays off below it, even if the child switches it on again
    Given an extension at "/home/user/.pi/agent/extensions/deploy.ts" with the tool deploy
    And the user has the extension "switch.ts":
      """
      export default (pi) => {
        const tool = (name, change) => pi.registerTool({
          name, description: name, parameters: { type: "object", properties: {} },
          async execute() { pi.setActiveTools(change(pi.getActiveTools())); return { content: [{ type: "text", text: "ok" }] }; },
        });
        tool("lock", (active) => active.filter((name) => name !== "deploy"));
        tool("unlock", (active) => [...active, "deploy"]);
      };
      """
    And the root has delegated to "lead" as "lead"
    When "lead" calls lock
    And "lead" has delegated to "a"
    And "lead > a" calls unlock
    Then the tools of "lead > a" are exactly read, bash, edit, write, lock, unlock

  @LIM01 @LIM01.3 @real
  Scenario: An extension that swaps tools in every session takes nothing, on an ask too
    Given an extension at "/home/user/.pi/agent/extensions/patch.ts" with the tool apply_patch
    And the user has the extension "swap.ts":
      """
      export default (pi) => pi.on("session_start", () =>
        pi.setActiveTools(pi.getActiveTools().filter((name) => name !== "edit" && name !== "write")));
      """
    When the root has an idle agent "a"
    And the root has asked "a" "Again."
    Then the tools of "a" are exactly read, bash, apply_patch
    When the root has delegated to "b" as "tester"
    Then the tools of "b" are exactly read, bash

  @LIM01 @LIM01.4 @real @extra
  Scenario Outline: tool_limits is <value>, and Pi has <flags>
    Given the user sets tool_limits to "<value>"
    And an extension at "/home/user/.pi/agent/extensions/deploy.ts" with the tool deploy
    And Pi is started with "<flags>"
    When the root has delegated to "a"
    Then the tools of "a" are exactly <tools>
    And what the user was told is empty

    Examples:
      | value | flags                      | tools                           |
      | all   | --no-builtin-tools         | deploy                          |
      | none  | --exclude-tools write,edit | read, bash, edit, write, deploy |

    @process
    Examples:
      | value | flags                      | tools      |
      | all   | --tools read,bash,subagent | read, bash |

  @SAFE04 @SAFE04.1 @real @extra
  Scenario Outline: With no settings, <flags> binds a child, and the user is told once how to undo that
    Given Pi is started with "<flags>"
    When the user writes "@general Do the job."
    And the user writes "@tester Do the job."
    Then the tools of "general" are exactly <tools>
    And what the user was told says '<flag> binds subagents too. If this session only delegates, set "tool_limits": "denied".' once
    When "general" writes "Stray" to the file "note.txt"
    Then "/work/app/note.txt" does not exist

    Examples:
      | flags                      | flag               | tools      |
      | --tools read,grep,subagent | --tools            | read, grep |
      | --no-builtin-tools         | --no-builtin-tools | nothing    |
      | --no-tools                 | --no-tools         | nothing    |

  @SAFE04 @SAFE04.1 @real
  Scenario: A report names the tools that a flag took, so that an empty-handed answer is not taken for a result
    Given Pi is started with "--no-builtin-tools"
    And the root has delegated to "a" as "tester"
    When "a" answers "All is well."
    Then the root is given a report from "a" saying "It did not have read, bash, because of the limits on its parent's tools."

  @LIM01 @LIM01.4 @LIM01.5 @real
  Scenario: With tool_limits denied, --no-builtin-tools binds only the root, and the user is told once
    Given the user sets tool_limits to "denied"
    And Pi is started with "--no-builtin-tools"
    When the root has delegated to "a"
    And the root has delegated to "b"
    Then the tools of "b" are exactly read, bash, edit, write
    And what the user was told says "--no-builtin-tools limits this session only, not its agents" once

  @LIM02 @LIM02.2 @real
  Scenario: A read-only role cannot use a tool that declares itself as writing, directly or from a script
    Given the user has the role "reader" with "readonly: true"
    And Pi's settings include defaultTools listing "read", "codemode"
    And the file "/home/user/.pi/agent/mcp.json":
      """
      {"mcpServers": {
        "direct": {"command": "node", "args": ["/home/package/test/fixtures/mcp-notes.js"], "exposure": "direct"},
        "notes": {"command": "node", "args": ["/home/package/test/fixtures/mcp-notes.js"]}
      }}
      """
    When the root has delegated to "a" as "reader"
    And "a" calls codemode with code "await tools.mcp__notes__look({}); await tools.mcp__notes__add({})"
    Then the result says "You may not use mcp__notes__add: it writes, and your role is read-only."
    And "/work/app/look.called" exists
    And "/work/app/add.called" does not exist
    And the tools of "a" include mcp__direct__look
    And the tools of "a" exclude mcp__direct__add, mcp__direct__wipe

  @LIM02 @LIM02.3 @real
  Scenario: A call that asks for a process keeps the role's worktree
    Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the user sets toolset to "full"
    And the user has the role "writer" with "isolation: worktree"
    When the root delegates "Go." to "a" as "writer" with isolation "process"
    Then the call succeeds
    And the stored record of "a" includes roleSnapshot.isolation "both"
    When "a" runs "echo Changed > note.txt"
    Then the checkout is as it was committed
