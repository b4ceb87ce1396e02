Feature: Waiting for named agents

  Background:
    Given the user sets toolset to "full"
    And the root has delegated to "a"
    And the root has delegated to "b"
    And the root waits for its subagents with names listing "a"

  @CT02 @CT02.1
  Scenario: The wait lasts as long as those named, and no longer
    When 3600 seconds pass
    Then the call has not returned
    When "a" answers "From a."
    Then the result's details include {"reason": "reports", "reports": [{"name": "a", "result": "From a."}]}

  @CT02 @CT02.3
  Scenario: A question from any child ends it, and is in its result
    When "b" sends its parent "Tabs or spaces?"
    Then the conversation sent for the root says "The wait ended early, for a subagent's message.\n\n[Subagent message…Tabs or spaces?…Your subagents: 2"

  @CT02 @CT02.5
  Scenario: Esc cancels the wait, and stops nothing
    When the user presses Esc
    Then the call fails with ABORTED
    And "a" is calling its model
