Feature: Which tools a model is offered, and what they cost

  @CT08 @fake @real
  Scenario: On demand, the tools are hidden until enabled, and stay on after a resume
    Given the user's subagent settings are {"on_demand": true, "toolset": "full"}
    Then the tools of the root include enable_subagents
    And the tools of the root exclude subagent, ask_subagent, wait_subagents
    When the root is busy
    And the root calls enable_subagents with {}
    And the call succeeds
    And the root delegates to "a"
    Then the call succeeds
    When the user quits
    And the user resumes the session
    Then the tools of the root include subagent, ask_subagent, wait_subagents
    And the tools of the root exclude enable_subagents

  @CT08 @fake @real
  Scenario: The flag chooses the toolset for one run
    Given Pi is started with "--subagents-toolset full"
    When the root has delegated to "a"
    Then the tools of the root include stop_subagent, wait_subagents, list_subagents
    And the tools of the root exclude message_parent
    And the tools of "a" include message_parent
    And the tools of "a" exclude subagent, stop_subagent, wait_subagents, list_subagents

  @CT08
  Scenario: A wrong value of the flag is named
    Given Pi is started with "--subagents-toolset everything"
    When the root delegates to "a"
    Then the call fails with INVALID_CONFIG saying "--subagents-toolset must be minimal or full"

  @CT08 @real
  Scenario Outline: Each choice stays within its cost
    Given the user's subagent settings are <settings>
    Then the extension adds at most <characters> characters to a root request

    Examples:
      | settings            | characters |
      | {"toolset": "full"} | 5500       |
      | {"on_demand": true} | 1000       |

  @CT09 @real
  Scenario: The skill is offered to those who can delegate
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And the root has delegated to "leaf"
    Then the system prompt of the root says "<name>delegating</name>" once
    And the system prompt of "lead" says "<name>delegating</name>" once
    And the system prompt of "leaf" does not say "<name>delegating</name>"
