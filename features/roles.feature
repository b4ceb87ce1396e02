Feature: Roles
  A role is a Markdown file. An agent keeps the snapshot that it was created with.

  @AG02
  Scenario: The user's role replaces a built-in one whole, and the project's replaces the user's
    Given the user has the role "explore" with "description: The user's"
    And the user has the role "reviewer" with "description: The user's\nthinking: high"
    And the project "/work/app" has the role "reviewer" with "description: The project's"
    And the user has trusted "/work/app"
    When the root has delegated to "a" as "explore"
    And the root has delegated to "b" as "reviewer"
    Then the stored record of "a" includes roleSnapshot.description "The user's" and roleSnapshot.readonly absent
    And the stored record of "b" includes roleSnapshot.description "The project's" and roleSnapshot.thinking absent

  @A13 @A13.3 @A13.4 @AG03
  Scenario: The whole snapshot is saved, without duplicates, with its source and hash
    Given the user has the role "reader" with "description: Reads\ntools: [read, grep, read]\nthinking: low"
    When the root has delegated to "a" as "reader"
    Then the stored record of "a" includes {"roleSnapshot": {"id": "reader", "description": "Reads", "tools": ["read", "grep"], "thinking": "low", "prompt": "You are the reader.", "source": "/home/user/.pi/agent/agents/reader.md"}}
    And the stored record of "a" includes roleSnapshot.contentHash "b8a59975ea509d790f04779b061bc91eefb8676a4284a7955497e284133e4164"

  @A13 @A13.1 @A13.2
  Scenario Outline: The two tool lists exclude each other, and types are checked
    Given the user has the role "odd" with "<keys>"
    When the root delegates to "a" as "odd"
    Then the call fails with INVALID_AGENT_DEFINITION saying "/home/user/.pi/agent/agents/odd.md"

    Examples:
      | keys                                   |
      | tools: [read]\ndisallowedTools: [bash] |
      | tools: []\ndisallowedTools: []         |
      | tools: [read, 5]                       |
      | thinking: furiously                    |

  @A06 @A06.1 @A06.2 @real
  Scenario: An unknown role lists the caller's, and unknown tools are no error
    Given the user has the role "hopeful" with "tools: [read, teleport]"
    When the root delegates to "a" as "wizard"
    Then the call fails with AGENT_TYPE_NOT_FOUND saying "explore, general, implement, review, hopeful"
    When the root has delegated to "a" as "hopeful"
    Then the tools of "a" are exactly read

  @A06 @A06.3 @A14 @A14.1 @A14.2 @A14.3 @real @changes-prompt
  Scenario: A denied tool stays denied, however late it comes and by whatever route
    Given Pi's settings include defaultTools listing "+codemode"
    And the user has the role "careful" with "disallowedTools: [bash, late_*]"
    And the user has the extension "late.ts":
      """
      const tool = (name, run) => ({
        name, description: name, parameters: { type: "object", properties: {} },
        execute: async () => (run?.(), { content: [{ type: "text", text: `${name} ran` }] }),
      });
      export default (pi) => pi.registerTool(tool("unlock", () => {
        pi.registerTool(tool("late_denied"));
        pi.registerTool(tool("harmless"));
        pi.setActiveTools([...pi.getActiveTools(), "bash", "late_denied"]);
      }));
      """
    And the root has delegated to "a" as "careful"
    When "a" calls unlock
    Then the tools of "a" exclude bash, late_denied
    When "a" calls late_denied
    Then the result says "not found"
    When "a" calls codemode with code "text(await tools.harmless({})); await tools.bash({ command: 'touch made' })"
    Then the result says "harmless ran…Script error"
    And "/work/app/made" does not exist

  @RF01 @RF01.6
  Scenario: The time limit covers waiting for children, and keeps the work so far
    Given the user has the role "lead" with "allowSubagents: true\ntimeoutMs: 60000"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" answers "Half is done."
    When 59.9 seconds pass
    Then the root has no report from "lead"
    When 0.1 seconds pass
    Then the root is given a report from "lead" saying "time limit of 60000 ms…Half is done."
    And "lead > x" is not calling its model
