Feature: Which tools a model is offered, and what they cost

  @CT08 @CT08.1 @CT08.2 @fake @real @changes-prompt
  Scenario: On demand, the tools are hidden until enabled, and stay on after a resume
    Given the user sets on_demand to true and toolset to "full"
    When the user writes "Hello."
    Then the tools of the root include enable_subagents
    And the tools of the root exclude subagent, ask_subagent, wait_subagents
    When the root is busy
    And the root calls enable_subagents
    And the root delegates to "a"
    Then the call succeeds
    When the user quits
    And the user resumes the session
    And the user writes "Hello again."
    Then the tools of the root include subagent, ask_subagent, wait_subagents
    And the tools of the root exclude enable_subagents

  @CT08 @CT08.3 @fake @real
  Scenario: The flag chooses the toolset for one run
    Given Pi is started with "--subagents-toolset full"
    When the root has delegated to "a"
    Then the tools of the root include stop_subagent, wait_subagents, list_subagents
    And the tools of the root exclude message_parent
    And the tools of "a" include message_parent
    And the tools of "a" exclude subagent, stop_subagent, wait_subagents, list_subagents

  @CT08 @CT08.3 @fake @real @changes-prompt @extra
  Scenario: The next run of that session does not have the flag's toolset
    Given the user opens "pi --subagents-toolset full" in a second window
    And the user writes "Hello."
    When the user quits
    And the user resumes the session
    And the user writes "Hello again."
    Then the tools of the root exclude stop_subagent

  @CT08 @CT08.3
  Scenario: A wrong value of the flag is named
    Given Pi is started with "--subagents-toolset everything"
    When the root delegates to "a"
    Then the call fails with INVALID_CONFIG saying "--subagents-toolset must be minimal or full"

  @CT08 @CT08.1 @real @extra
  Scenario Outline: Each choice stays within its cost
    Given the user's subagent settings are <settings>
    When the user writes "Hello."
    And Pi's settings include packages listing nothing
    And the user opens another session in a second window
    And the user writes "Hello."
    Then the first window's request has at most <characters> characters more than the second's

    Examples:
      | settings            | characters |
      | {"toolset": "full"} | 6500       |
      | {"on_demand": true} | 1000       |

  @CT09 @real @extra
  Scenario: The skill is offered to those who can delegate
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And the root has delegated to "leaf"
    Then the system prompt of the root says "<name>delegating</name>" once
    And the system prompt of "lead" says "<name>delegating</name>" once
    And the system prompt of "leaf" does not say "<name>delegating</name>"

  @CT09 @real
  Scenario: A dormant root is not offered the skill
    Given the user sets on_demand to true
    When the user writes "Hello."
    Then the tools of the root include enable_subagents
    And the system prompt of the root does not say "<name>delegating</name>"
