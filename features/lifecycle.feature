Feature: A task from its start to its end
  Whatever cuts a task short, its caller and its history are told the real reason.

  Background:
    Given the user has the role "lead" with "allowSubagents: true"

  @S08 @S08.3
  Scenario Outline: A start that is cancelled says by whom
    Given the user sets on_reload to "stop"
    And opening is paused
    And the root delegates to "a"
    When the user <acts>
    Then the call fails with <code> saying "<words>"
    And the store holds 0 histories

    Examples:
      | acts                    | code         | words                                                      |
      | writes "/agents stop a" | ABORTED      | The user stopped it. Do not restart this work              |
      | presses Esc             | ABORTED      | The call was cancelled. Call again if it is still needed.  |
      | writes "/reload"        | ROOT_CLOSING | The session is closing. Resume it to continue.             |

  @CT01 @CT01.1
  Scenario: A parent that stops an agent as it opens is told that it did
    Given the user sets toolset to "full"
    And opening is paused
    When the root makes these calls in one turn:
      | subagent      | {"name": "a", "prompt": "Go."} |
      | stop_subagent | {"name": "a"}                  |
    Then the calls end with ABORTED, success
    And the conversation sent for the root says "ABORTED: You stopped it."

  @END09 @END09.2 @REL05 @REL05.1
  Scenario: A lost lock is named to the task that was opening, and in the report of the one that ran
    Given the root has an idle agent "opening"
    And the root has delegated to "running"
    And opening is paused
    And the user says "Why so?" in the window of "opening"
    When "/home/user/.pi/agent/subagents/locks" is deleted
    And the root delegates to "b"
    Then the call fails with STORE_ERROR
    And the window's refusal says "was deleted while in use"
    And a report from "running" is recorded and shown in the root's conversation
    And the report says "This window lost the lock. …was deleted while in use"
    And its outcome is aborted

  @ISO02 @ISO02.1 @ISO02.3
  Scenario: A crash is a failed report, and the agent can be asked again
    Given the root has delegated to "a"
    When "a" answers "[crash]"
    Then the root is given a report from "a" saying "Its process was killed by SIGKILL"
    And its outcome is failed
    And the root has asked "a" "Again."

  @F04 @F04.1
  Scenario: A crash before the task is accepted is a failed start
    When the root delegates to "[crash]"
    Then the call fails with SUBAGENT_START_FAILED saying "Its process was killed by SIGKILL. Fix the cause"
    And the store holds 0 histories

  @END01 @END01.1
  Scenario: The history says why a task was cut short
    Given the user sets toolset to "full"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When the provider of "lead" fails with "Out of credit"
    Then the history of "lead > x" says "Its parent ended first."
    And the history of "lead" does not say "subagent-report"
    When the root delegates "Go." to "awaited" and waits
    And the user presses Esc
    Then the call fails with ABORTED
    And the history of "awaited" says "The call that started it was cancelled."
    When the root has delegated to "last"
    And the user quits
    Then the history of "last" says "The session closed."
    And the root has no report from "last"

  @END02 @END02.1
  Scenario: A task that never reported is named by the start of its first line
    Given the root delegates "\n  Map the API.\nThen test it." to "a"
    And the root delegates "{200 × x}yz" to "b"
    And the user quits
    When the user resumes the session
    And the user writes "Where were we?"
    Then the conversation sent for the root says '"a": its task "Map the API." was…"b": its task "{200 × x}" was'

  @END01 @END01.1
  Scenario: A report gives the time that its own task took, and has no notes unless something happened
    Given the root has an idle agent "a"
    And 5 seconds pass
    And the root has asked "a" "Again."
    And "a" asks the user to confirm "Delete it?"
    And the user confirms
    When 2 seconds pass
    And "a" answers "Done."
    Then the root is given a report from "a"
    And the report's details include elapsedMs 2000, task 2 and notes listing nothing

  @H01 @H01.3
  Scenario: A fallback to another model is noted in the report
    Given the user has the role "old" with "model: retired"
    And the root has an idle agent "a" as "old"
    When the root has asked "a" "Again."
    And "a" answers "Done."
    Then the root is given a report from "a" saying "Note: Model fallback: Could not restore model scripted/retired."

  @RF01 @RF01.6
  Scenario Outline: Of the role's time limit and the call's, the shorter holds
    Given the user sets toolset to "full"
    And the user has the role "hasty" with "timeoutMs: <role>"
    And the root calls subagent with {"name": "a", "prompt": "Go.", "agent_type": "hasty", "timeout_ms": <call>}
    When 1 second passes
    Then the root is given a report from "a" saying "It reached its time limit of 1000 ms."

    Examples:
      | role | call |
      | 1000 | 5000 |
      | 5000 | 1000 |

  @UX08 @UX08.2
  Scenario: An agent needs the user only while its dialog is open
    Given the root has delegated to "a"
    When "a" asks the user to confirm "Delete it?"
    Then the widget says "a[1] needs you"
    When the user confirms
    Then the widget says "a[2] thinking"

  @H02 @H02.4
  Scenario: A side chat is refused below an agent that may no longer delegate
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And the user sets max_depth to 1
    And the user resumes the session
    When the user says "Why so?" in the window of "lead > x"
    Then the window's refusal says "Agents nest at most 1 deep (max_depth)."

  @S08 @S08.3
  Scenario: A stop that comes while the start is being saved still takes the agent back
    Given opening is paused
    And the root delegates to "a"
    And saving is paused
    And opening resumes
    When the user writes "/agents stop a"
    And saving resumes
    Then the call fails with ABORTED
    And the store holds 0 histories

  @F04 @F04.1 @E02 @E02.1
  Scenario: A rollback closes the session before it removes the history, and is deaf to it afterwards
    Given the disk refuses to save an agent as running
    And closing is paused
    When the root delegates to "a"
    Then the store holds 1 history
    When closing resumes
    Then the call fails with STORE_ERROR
    And the store holds 0 histories
    When the first session of "a" uses every callback again
    Then the call fails with DELEGATION_DISABLED
    And what the user was told is empty
    And the status line is empty

  @F04 @F04.1 @F04.3
  Scenario: A start that could never be saved leaves no history
    Given the root has an idle agent "sibling"
    And the disk refuses to save an agent as idle
    When the root delegates to "a"
    Then the call fails with STORE_ERROR
    And the store holds 1 history

  @F04 @F04.4
  Scenario: A record that cannot be taken back keeps its history
    Given opening is paused
    And the root delegates to "a"
    And the disk is full
    When opening resumes
    Then the call fails with STORE_ERROR
    And the store has "a" as opening
    And the store holds 1 history

  @UX10 @UX10.2
  Scenario: Only a task that nobody meant to stop, and that owed a report, is shown as interrupted
    Given the root has an idle agent "chatting"
    And the user says "Why so?" in the window of "chatting"
    And the root has delegated to "working"
    When the user quits
    And the user resumes the session
    And the user writes "/agents"
    Then what the user was told says "chatting (general): stopped…working (general): interrupted"

  @L11 @L10 @L10.1
  Scenario: A lead whose run is aborted does not wait for its children
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When "lead" answers "[abort]"
    Then the root is given a report from "lead" saying "aborted…Its run was aborted."
    And "lead > x" is not calling its model

  @U11 @U11.1
  Scenario: The widget follows a lead from working to waiting, and an agent to its closing
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And settling is paused for "lead"
    And "lead" ends its turn
    When settling resumes for "lead"
    Then the widget says "lead[2] waiting for its children"
    When closing is paused
    And "lead > x" answers "Done."
    Then the widget says "x[1] closing"

  @L02 @L02.3 @E06 @E06.3
  Scenario: An agent that was told to stop takes no steer, even before it has let go
    Given input is paused
    And the root delegates to "a"
    When the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying "is working. Wait"
    When the user writes "/agents stop a"
    And the root steers "a" with "Left."
    Then the call fails with SUBAGENT_NOT_STEERABLE saying "is closing"
    And no steer has reached the SDK

  @D04 @D04.4
  Scenario: Esc frees a caller whose steer an input hook holds
    Given the root has delegated to "a"
    And the root steers "a" with "[hold] Left."
    And the call has not returned
    When the user presses Esc
    Then the call fails with ABORTED saying "The call was cancelled."
    And "a" is calling its model

  @UX09
  Scenario: A task's cost counts as soon as it ends
    Given the root has delegated to "a"
    And the root is busy
    When "a" answers "Done."
    Then the children add 1 cents to Pi's totals, if this Pi can record that

  @DEL02 @DEL02.2
  Scenario: A role that lists its tools can delegate if subagent is among them
    Given the user has the role "listed" with "allowSubagents: true\ntools: read, subagent"
    When the root has delegated to "a" as "listed"
    Then "a" has delegated to "x"

  @END06 @END06.3
  Scenario: A compaction saves, beside its summary, which children still owe the root a report
    Given the root has an idle agent "finished"
    And the root has delegated to "tester"
    And the user starts a compaction
    When the compaction ends
    Then the history of the root says 'A summary.…these subagents of yours were still running: …tester…Each reports'

  @L02 @L02.1
  Scenario: An ask that finds an agent opening says so
    Given the root has an idle agent "a"
    And opening is paused
    And the user says "/continue" in the window of "a"
    When the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying '"a" is opening. Wait for its report.'
    When opening resumes
    Then "a" is calling its model

  @WT02 @WT02.4
  Scenario: The call does not wait for the worktree to be filled, and the model does
    Given the user has the role "writer" with "isolation: worktree"
    And preparing is paused
    And the root delegates to "a" as "writer"
    When the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying "is working"
    And "a" has made 0 model calls
    When preparing resumes
    Then "a" is calling its model

  @KEEP06 @KEEP06.1
  Scenario: While a hand-over waits for a command, no agent starts another turn and no queued task starts
    Given the user sets on_quit to "detach", toolset to "full" and max_live_agents to 3
    And the root has 3 running agents
    And the root delegates to "queued"
    And work is paused
    And "agent-1" calls work
    When the user starts to quit
    And "agent-2" runs "true"
    And "agent-3" answers "Done."
    Then "agent-2" is not calling its model
    And "queued" has made 0 model calls
    When work resumes
    Then "agent-2" is calling its model
    And "queued" is calling its model

  @LIM01 @LIM01.4
  Scenario: Agents start, at any depth, when no limit of the root's binds them
    Given the user sets tool_limits to "none"
    When the root has delegated to "lead" as "lead"
    Then "lead" has delegated to "x"

  @END10
  Scenario: A task that throws has written no text
    Given input fails with "Boom"
    When the root delegates to "a"
    Then the root is given a report from "a" saying "Boom…It wrote no text in this task."

  Rule: With the full toolset, mail and answers still arrive once

    Background:
      Given the user sets toolset to "full"
      And the root has delegated to "lead" as "lead"

    @CT02 @CT02.5 @CT05 @CT05.1
    Scenario: A wait does not wait for a report that another call will return
      Given "lead" delegates "Go." to "x" and waits
      When an extension of "lead" calls wait_subagents with {}
      Then the result's details include reason "nothing"

    @CT05 @CT05.1
    Scenario: A stop that gives up leaves the report to the call that was waiting for it
      Given "lead" delegates "Go." to "x" and waits
      And closing is paused
      And an extension of "lead" calls stop_subagent with name "x"
      When 10 seconds pass
      Then the call fails with SUBAGENT_BUSY saying "has not stopped yet"
      When closing resumes
      Then the conversation sent for "lead" says "You stopped it." once
      And "lead" has no report from "x"

    @UX06 @UX06.1
    Scenario: Stopping a lead ends the wait that it is in
      Given "lead" has delegated to "x"
      And "lead" waits for its subagents
      And the call has not returned
      When the user writes "/agents stop lead"
      Then the call fails with ABORTED saying "The call was cancelled."

    @END07 @END07.2
    Scenario: An answer that comes in mid-run is read once, and those that come between runs are read together
      Given "lead" sends its parent "Tabs or spaces?"
      And the root steers "lead" with "Tabs."
      And "lead" has delegated to "x"
      And settling is paused
      And "lead" ends its turn
      When the root steers "lead" with "Four wide."
      And the root steers "lead" with "Except in YAML."
      And settling resumes
      Then the conversation sent for "lead" says "Four wide.\n\nExcept in YAML."
      And the conversation sent for "lead" says "Tabs." once
