Feature: Names
  An agent is addressed by the name that its parent gave it, and by nothing else.

  @P02 @P02.1 @P02.2
  Scenario: Results, errors and reports show no internal id
    Given the root has an idle agent "a"
    Then the report says '"a" (role: general): completed'
    And the report's details include name "a"
    When the root has asked "a" "Again."
    Then the result says 'Task submitted to "a"'
    And the result's details include name "a"
    When the root asks "a" "And again."
    Then the call fails with SUBAGENT_BUSY saying '"a" is working'
    And no result or report shows a session id outside a file path

  @P04 @P04.1 @P04.2 @P04.4
  Scenario: Names are trimmed and case-sensitive, and stay taken
    Given the root has an idle agent "scout"
    When the root delegates to "  scout "
    Then the call fails with SUBAGENT_NAME_EXISTS saying "ask_subagent"
    When the root delegates to " Scout "
    Then the result's details include ok true and name "Scout"

  @P04 @P04.1
  Scenario: An ask trims the name
    Given the root has an idle agent "scout"
    When the root asks " scout " "Again."
    Then the call succeeds

  @P04 @P04.3 @fake @real @extra
  Scenario: Of two simultaneous creates one wins
    When the root makes these calls in one turn:
      | subagent | {"name": "twin", "prompt": "First."}  |
      | subagent | {"name": "twin", "prompt": "Second."} |
    Then the calls end with success, SUBAGENT_NAME_EXISTS
    And the store holds 1 history

  @P04 @P04.5 @P05 @P05.3
  Scenario: Another parent may use the same name, and neither reaches the other's child
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "tester"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "tester"
    And "lead" has delegated to "deep"
    When the root asks "deep" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND saying '"tester", "lead"'
    When the root asks "test" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND

  @P03 @P03.2 @P05 @P05.1 @P05.2 @F03 @F03.2
  Scenario Outline: Any text is a name, and comes back whole
    Given the root has an idle agent "<name>"
    And the root has asked "<name>" "Again."
    Then the result says "- <name> (role: general): running"
    And the result's details include name "<name>"
    And the file of the root holds the children "<name>"
    And the history of "<name>" is a valid private session in "/work/app"
    And the widget says "<label>"
    When the root asks "toString" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND

    Examples:
      | name                                                             | label                                       |
      | __proto__                                                        | __proto__[1]                                |
      | constructor                                                      | constructor[1]                              |
      | ../../outside                                                    | ../../outside[1]                            |
      | 审查员 🙂                                                         | 审查员 🙂[1]                                 |
      | a name that is much too long for a label, and so is cut in there | a name that is much too long for a labe…[1] |
