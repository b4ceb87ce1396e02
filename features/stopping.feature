Feature: Stopping and removing
  A stop says what it did. An agent that does not let go is never taken for stopped, and one that is leaving takes no task.

  Background:
    Given the user sets toolset to "full"
    And the user has the role "lead" with "allowSubagents: true"

  @CT01 @CT01.1
  Scenario: A stop says whether the agent was running, and keeps it
    Given the root has delegated to "a"
    When the root stops "a"
    Then the result says '"a" has stopped. It can be asked again.'
    When the root stops "a"
    Then the result says '"a" was not running. It can be asked again.\n\nYour subagents: 1, 0 running\n- a (role: general): interrupted'
    And the result's details include wasRunning false, reports listing nothing and questions listing nothing

  @CT01 @CT01.1
  Scenario: A stop gives up on an agent that does not let go, and its report comes later
    Given the root has delegated to "a"
    And closing is paused
    When the root stops and removes "a"
    And 9.9 seconds pass
    Then the call has not returned
    When 0.1 seconds pass
    Then the call fails with SUBAGENT_BUSY saying '"a" has not stopped yet. It will report when it has.'
    When closing resumes
    Then the root is given a report from "a" saying "You stopped it."
    And the store has "a" as interrupted

  @CT01 @CT01.3
  Scenario: Esc before the agent has stopped calls off its removal
    Given the root has delegated to "a"
    And closing is paused
    And the root stops and removes "a"
    When the user presses Esc
    Then the call fails with ABORTED
    When closing resumes
    Then the store has "a" as interrupted

  @UX06 @UX06.1
  Scenario: The user is told how many agents have not stopped
    Given the root has 3 running agents
    And closing is paused for "agent-2"
    When the user writes "/agents stop all"
    And 10 seconds pass
    Then what the user was told says "1 agent has not stopped yet"

  @CT01 @CT01.3
  Scenario: While an agent is being removed, neither it nor any below it takes a task
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the root stops "lead"
    And saving is paused
    And the root stops and removes "lead"
    When the user says "Why?" in the window of "lead"
    Then the window's refusal says '"lead" is being removed. Create a new one.'
    When the user says "Why?" in the window of "lead > x"
    Then the window's refusal says '"x" is being removed.'
    When saving resumes
    Then the file of the root holds the children nothing

  @CT01 @CT01.3
  Scenario: An ask that comes just after a removal finds no agent
    Given the root has an idle agent "a"
    When the root makes these calls in one turn:
      | stop_subagent | {"name": "a", "remove": true}    |
      | ask_subagent  | {"name": "a", "prompt": "More."} |
    Then the calls end with success, SUBAGENT_NOT_FOUND

  @CT01 @CT01.3
  Scenario: An agent is not removed while the user chats with one below it
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the root stops "lead"
    And the user says "Why?" in the window of "lead > x"
    When the root stops and removes "lead"
    Then the call fails with SUBAGENT_BUSY saying '"lead" or an agent below it has a new task. Try again later.'
    And the file of the root holds the children "lead"

  @CT01 @CT01.3
  Scenario: An agent whose removal failed can be asked again
    Given the root has an idle agent "a"
    And the root has delegated to "b"
    And the disk is full
    When the root stops and removes "a"
    Then the call fails with STORE_ERROR
    When the disk works again
    And the root asks "a" "More."
    Then the call succeeds

  @CT01 @CT01.3
  Scenario: Two removals of one agent both succeed
    Given the root has an idle agent "a"
    When the root makes these calls in one turn:
      | stop_subagent | {"name": "a", "remove": true} |
      | stop_subagent | {"name": "a", "remove": true} |
    Then the calls end with success, success
    And the file of the root holds the children nothing

  @CT05 @CT05.2
  Scenario: An agent that is stopped with its foreground call reports why
    Given the root delegates "Go." to "a" and waits
    When the user presses Esc
    Then the call fails with ABORTED
    And a report from "a" is recorded and shown in the root's conversation
    And the report says "The call that started it was cancelled."

  @L11
  Scenario Outline: An agent that is being stopped can start nothing and send nothing
    Given the root has delegated to "lead" as "lead"
    And settling is paused
    And the user writes "/agents stop lead"
    When an extension of "lead" calls <tool> with <arguments>
    Then the call fails with ABORTED
    And the store holds 1 history

    Examples:
      | tool           | arguments                      |
      | subagent       | {"name": "x", "prompt": "Go."} |
      | message_parent | {"message": "One more thing."} |
