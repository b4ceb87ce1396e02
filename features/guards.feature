@real
Feature: The root's extensions guard its children
  A child never runs with a guard missing.

  @U06 @U06.1 @U06.2 @ENV02 @ENV02.1
  Scenario: A gate loaded with -e asks the user, and its refusal does not fail the child
    Given Pi's example "permission-gate.ts" is copied to "/work/gate.ts"
    And the file "/work/app/precious/data" holds "keep"
    And Pi is started with "-e /work/gate.ts"
    And the root has delegated to "a"
    When "a" runs "rm -rf precious"
    And the user is asked "[subagent: a] …rm -rf precious"
    And the user chooses "No"
    Then the result says "Blocked by user"
    And "/work/app/precious/data" exists
    When "a" answers "I was not allowed."
    Then the root is given a report from "a"
    And its outcome is completed

  @U06 @U06.1 @extra
  Scenario: With no UI the gate blocks
    Given Pi's example "permission-gate.ts" is copied to "/home/user/.pi/agent/extensions/gate.ts"
    When the user runs pi with "-p" and a prompt
    And the root has delegated to "a"
    And "a" runs "rm -rf precious"
    Then the result says "no UI for confirmation"

  @ENV02 @ENV02.1 @ENV02.2
  Scenario: --no-extensions and extensions' flags carry over
    Given the probe extension is installed
    And the file "/work/flagged.ts":
      """
      export default (pi) => {
        pi.registerFlag("strict", { type: "boolean" });
        pi.on("tool_call", ({ toolName }) => toolName === "bash" && pi.getFlag("strict") && { block: true, reason: "Strict mode" });
      };
      """
    And Pi is started with "--no-extensions -e /home/package -e /work/flagged.ts --strict"
    When the root has delegated to "a"
    Then the tools of "a" are exactly read, bash, edit, write
    When "a" runs "true"
    Then the result says "Strict mode"

  @ENV02 @ENV02.3
  Scenario Outline: What fails to load fails the open, by name
    Given Pi starts
    And the file "/home/user/.pi/agent/<file>" holds "<content>"
    When the root delegates to "a"
    Then the call fails with SUBAGENT_START_FAILED saying "<file>"
    And "a" has made 0 model calls
    And the store holds 0 histories

    Examples:
      | file                | content                                                                        |
      | extensions/guard.ts | export default (pi) => {                                                       |
      | extensions/guard.ts | export default (pi) => pi.on('session_start', () => { throw new Error('No') }) |
      | settings.json       | { broken                                                                       |
