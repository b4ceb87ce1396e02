Feature: Beside published extensions
  These scenarios load the packages that test/published pins, unchanged. Each child loads its own copy of them.

  Background:
    Given the user has the role "apart" with "isolation: process"

  @EXT03 @EXT03.1 @EXT03.2 @EXT03.3 @real
  Scenario Outline: A child uses their tools under the user's rules, and the root keeps its list and its server
    Given Pi's settings include packages listing "/home/package", "/home/package/test/published/node_modules/pi-mcp-adapter", "/home/package/test/published/node_modules/@gotgenes/pi-permission-system", "/home/package/test/published/node_modules/@juicesharp/rpiv-todo", "/home/package/test/published/node_modules/@juicesharp/rpiv-ask-user-question", "/home/package/test/published/node_modules/pi-plan-mode"
    And the file "/home/user/.pi/agent/mcp.json" holds '{"mcpServers": {"loud": {"command": "node", "args": ["/home/package/test/fixtures/mcp-server.js"]}}}'
    And the file "/home/user/.pi/agent/extensions/pi-permission-system/config.json":
      """
      {"permission": {"*": "allow", "path": {"*": "allow", "*.env": "deny"}, "bash": {"*": "allow", "touch *": "ask"}}}
      """
    And the user has the extension "service.ts":
      """
      const service = () => globalThis[Symbol.for("@gotgenes/pi-permission-system:service")];
      export default (pi) => pi.registerCommand("service", {
        handler: async (_, { ui }) => ui.notify(`The permission service is ${service() ? "there" : "gone"}.`),
      });
      """
    And the root calls todo with action "create" and subject "Ship the release"
    And the root calls mcp with connect "loud"
    And the result says "loud_shout"
    And the user runs "mv mcp.pid root-mcp.pid"
    And the root has delegated to "a" as "<role>"

    When "a" calls mcp with tool "loud_shout" and args.text "from the child"
    Then the result says "FROM THE CHILD"
    When "a" calls todo with action "create" and subject "Read the code"
    And "a" calls todo with action "list"
    Then the result says "Read the code"
    And the result does not say "Ship the release"
    When "a" calls ask_user_question with {"questions": [{"question": "Which store?", "header": "Store", "options": [{"label": "Disk", "description": "Lasts"}, {"label": "Memory", "description": "Fast"}]}]}
    Then the user is asked "a…Which store?"
    When the user chooses "2. Memory — Fast"
    Then the result says "Which store?…Memory"

    When "a" writes "KEY=1" to the file "prod.env"
    Then the result says "pi-permission-system"
    And "/work/app/prod.env" does not exist
    When "a" runs "touch refused"
    Then the user is asked "a…touch refused"
    When the user chooses "No"
    And "a" runs "touch allowed"
    And the user chooses "Yes"
    Then "/work/app/allowed" exists
    And "/work/app/refused" does not exist

    When "a" answers "Done."
    Then the root is given a report from "a" saying "completed…Done."
    And the report does not say "Note:"
    And the process in "/work/app/mcp.pid" is gone
    When the root calls mcp with tool "loud_shout" and args.text "from the root"
    Then the result says "FROM THE ROOT"
    And the process in "/work/app/root-mcp.pid" is running
    When the root calls todo with action "list"
    Then the result says "Ship the release"
    And the result does not say "Read the code"
    When the user writes "/service"
    Then what the user was told says "The permission service is there."
    When the root runs "touch mine"
    Then the user is asked "touch mine"
    And the user chooses "No"

    Examples:
      | role    |
      | general |

    @extra
    Examples:
      | role  |
      | apart |

  @EXT03 @EXT03.4 @real @tui
  Scenario: The root's terminal stays as it was
    Given Pi's settings include packages listing "/home/package", "/home/package/test/published/node_modules/pi-mcp-adapter", "/home/package/test/published/node_modules/@gotgenes/pi-permission-system", "/home/package/test/published/node_modules/@juicesharp/rpiv-todo", "/home/package/test/published/node_modules/@juicesharp/rpiv-ask-user-question", "/home/package/test/published/node_modules/pi-plan-mode"
    And these files:
      | /home/user/.pi/agent/mcp.json                                    | {"mcpServers": {"loud": {"command": "node", "args": ["/home/package/test/fixtures/mcp-server.js"]}}} |
      | /home/user/.pi/agent/extensions/pi-permission-system/config.json | {"permission": {"*": "allow", "bash": "ask"}}                                                        |
    And the root calls todo with action "create" and subject "Ship the release"
    And the screen says "Todos…Ship the release…large • medium…MCP"
    And the root has delegated to "a"
    When "a" calls todo with action "create" and subject "Read the code"
    And "a" runs "touch allowed"
    Then the screen says "touch allowed…Yes"
    When 2 seconds pass
    And the user presses the key Enter
    And "a" answers "Done."
    Then "/work/app/allowed" exists
    And the root is given a report from "a" saying "completed…Done."
    When the user types "still typing"
    Then the screen says "Todos…Ship the release…still typing…large • medium…MCP"
    And the screen does not say "Read the code"

  @EXT03 @EXT03.2 @real @extra
  Scenario: With nobody to ask, the permission system refuses a child at once
    Given Pi's settings include packages listing "/home/package", "/home/package/test/published/node_modules/@gotgenes/pi-permission-system"
    And the file "/home/user/.pi/agent/extensions/pi-permission-system/config.json" holds '{"permission": {"*": "allow", "bash": "ask"}}'
    And the user runs pi with "-p" and a prompt
    And the root has delegated to "a"
    When "a" runs "touch refused"
    Then the result says "pi-permission-system"
    And "/work/app/refused" does not exist
