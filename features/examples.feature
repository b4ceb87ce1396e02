Feature: The example files
  The files under examples/ work as they are, copied into a project.

  Background:
    Given the example "setting.json" is copied to "/work/app/.pi/subagents/setting.json"
    And the example "agents/reviewer.md" is copied to "/work/app/.pi/agents/reviewer.md"
    And the example "agents/lead.md" is copied to "/work/app/.pi/agents/lead.md"
    And the user has trusted "/work/app"

  @RF02 @RF02.4 @RF06 @RF06.4
  Scenario: The examples load with no notice
    When the user writes "Hello."
    Then the description of subagent for the root says "- lead: Splits…- reviewer: Reviews…At most 6 agents"
    And what the user was told is empty

  @RF02 @RF02.4
  Scenario: The reviewer is read-only, on a model of its own
    When the root has delegated to "a" as "reviewer"
    Then "a" uses the model "anthropic/claude-haiku-4-5" with thinking low
    And the system prompt of "a" says "List the defects"
    And the stored record of "a" includes roleSnapshot.tools listing "read", "grep", "find", "ls", roleSnapshot.readonly true and roleSnapshot.maxTurns 30

  @RF05 @RF05.1 @RF06 @RF06.4
  Scenario: The lead delegates in its own directory, no deeper than the settings allow
    When the root has delegated to "lead" as "lead"
    And "lead" has delegated to "deputy" as "lead"
    Then the history of "lead > deputy" is a valid private session in "/work/app"
    And the tools of "lead > deputy" exclude subagent, ask_subagent

  @RF06 @RF06.4
  Scenario: A caller has at most three live children
    Given the root has delegated to "a"
    And the root has delegated to "b"
    And the root has delegated to "c"
    When the root delegates to "d"
    Then the result's details include status "queued"

  @RF06 @RF06.4
  Scenario: A dialog stays open for five minutes
    Given the root has delegated to "a"
    And "a" asks the user to confirm "Deploy?"
    When 299 seconds pass
    Then the user is asked "[subagent: a] Deploy?"
    When 1 second passes
    Then no dialog is open
