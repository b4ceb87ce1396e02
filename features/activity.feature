Feature: What an agent is shown to be doing

  Background:
    Given the user sets toolset to "full"
    And the user has the role "lead" with "allowSubagents: true"

  @UX01 @UX01.1
  Scenario: The widget shows an agent as opening, and then counts its first turn
    Given opening is paused
    And input is paused
    When the root delegates to "lead" as "lead"
    And 0 seconds pass
    Then the widget says "lead[0] opening"
    When opening resumes
    And 0 seconds pass
    Then the widget says "lead[1] thinking"

  @UX01 @UX01.1
  Scenario: The widget shows a lead waiting above its child, and the child closing
    Given the root has delegated to "lead" as "lead"
    When "lead" has delegated to "x"
    And "lead" ends its turn
    And 0 seconds pass
    Then the widget says "lead[2] waiting for its children\n  x[1] thinking"
    When closing is paused
    And "lead > x" answers "Done."
    And 0 seconds pass
    Then the widget says "x[1] closing"

  @CT03
  Scenario: The list times the current task, and adds up what all tasks used
    Given the root has delegated to "b"
    And 100 seconds pass
    And the root has an idle agent "a"
    And the root has asked "a" "More."
    And "a" calls work
    And 5 seconds pass
    When the root calls list_subagents with name "a"
    Then the result's details include {"agents": [{"elapsedMs": 5000, "usage": {"input": 2000, "output": 200, "cacheRead": 0, "cacheWrite": 0, "cost": 0.02}}]}

  @CT03
  Scenario: A name narrows the list to that agent and those below it
    Given the root has delegated to "other"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When the root calls list_subagents with name "lead"
    Then the result's details include {"agents": [{"path": ["lead"]}, {"path": ["lead", "x"]}]}

  @UX05 @UX05.1
  Scenario: A report repeats the first 500 characters of the user's steer, and none of the parent's
    Given the root has delegated to "a"
    And the root steers "a" with "Only the API."
    And "a" answers "On it."
    When the user writes "@a {500 × x}y"
    And "a" answers "On it."
    And "a" answers "Done."
    Then the root is given a report from "a" saying 'The user wrote to it during this task: "{500 × x}"'
    And the report does not say "Only the API."

  @UX05 @UX05.3
  Scenario: A report repeats the task that the user gave
    Given the root has an idle agent "a"
    When the user says "/continue Now the tests." in the window of "a"
    And "a" answers "Done."
    Then the root is given a report from "a" saying 'The user gave it this task: "Now the tests."'

  @UX05 @UX05.1
  Scenario: The user can steer their own side chat
    Given the root has an idle agent "a"
    And the user says "Why?" in the window of "a"
    When the user says "Briefly." in the window of "a"
    And "a" answers "Well."
    Then the conversation sent for "a" says "Why?…Briefly."

  @CT03
  Scenario: A second window follows the first one's agents
    Given the root has delegated to "a"
    And the user opens the same session in a second window
    When the root lists its subagents
    Then the result says "- a (role: general): running"
    When the user turns to the first window
    And "a" answers "Done."
    And the user turns to the second window
    And the user writes "/agents"
    Then what the user was told says "a (general): done"

  @P03 @P03.4
  Scenario: An agent that is asked again counts as opening until it has its task
    Given the root has an idle agent "a"
    And the root has delegated to "b"
    And opening is paused
    And the user says "/continue" in the window of "a"
    When the root steers "b" with "Left."
    Then the result says "Live agents in the whole tree: 2 of …, including 1 still opening"
    When opening resumes
    And the root steers "b" with "Right."
    Then the result does not say "still opening"
