Feature: The queue
  With the full toolset, a task past the live limit waits its turn.

  Background:
    Given the user sets toolset to "full" and max_live_agents to 2
    And the user has the role "lead" with "allowSubagents: true"

  @FAN01 @FAN01.1 @fake @real @process @main
  Scenario: Tasks start in the order in which they came, and each reports once
    Given the root has 2 running agents
    When the root delegates "Third job." to "c"
    Then the result's details include status "queued", delegation_status.liveAgents 2 and delegation_status.queuedTasks 1
    When the root delegates to "d"
    And "agent-1" answers "Done."
    Then the conversation sent for "c" says "Third job."
    And "d" has made 0 model calls
    When "c" answers "From c."
    And "d" answers "From d."
    Then the root is given a report from "c" saying "From c."
    And the root is given a report from "d" saying "From d."
    And the root has 1 report from "c"
    And the root has 1 report from "d"

  @FAN01 @FAN01.1 @fake @real @extra
  Scenario: A follow-up is queued too, and a busy agent still refuses
    Given the root has an idle agent "a"
    And the root has 2 running agents
    When the root asks "a" "Again."
    Then the result's details include status "queued"
    When the root asks "a" "And again."
    Then the call fails with SUBAGENT_BUSY saying "is queued"
    When "agent-2" answers "Done."
    Then the conversation sent for "a" says "The first answer.…Again."

  @FAN01 @FAN01.2 @fake @real @extra
  Scenario: A queued task can be listed, steered and waited for
    Given the root has 2 running agents
    And the root delegates to "c"
    When the root lists its subagents
    Then a line of the result matches "c \(.*queued"
    When the root steers "c" with "Be brief."
    And the root waits for its subagents with names listing "c"
    And "agent-1" answers "Done."
    Then the conversation sent for "c" says "Do the job.…Be brief."
    And the call has not returned
    When "c" answers "From c."
    Then the result's details include {"reports": [{"name": "c", "result": "From c."}]}

  @FAN01 @FAN01.2 @fake @real
  Scenario: A queued task that is stopped never starts, and can be asked later with its model
    Given the root has 2 running agents
    And the root delegates "Go." to "c" with model "small" and thinking "low"
    When the root stops "c"
    Then the result's details include {"reports": [{"name": "c", "outcome": "aborted"}]}
    When "agent-1" answers "Done."
    Then "c" has made 0 model calls
    When the root has asked "c" "Now go."
    Then "c" uses the model "small" with thinking low

  @FAN01 @FAN01.3
  Scenario: A queued task holds no session, and its time limit begins when it starts
    Given the root has 2 running agents
    And the root delegates "Go." to "c" with timeout_ms 60000
    When 200 seconds pass
    Then "c" has had 0 sessions on one history, and holds 0 now
    When "agent-1" answers "Done."
    And 59 seconds pass
    Then "c" is calling its model
    When 1 second passes
    Then the root is given a report from "c" saying "time limit of 60000 ms"

  @FAN01 @FAN01.1
  Scenario: A queued task that cannot start in its turn reports that, and the queue moves on
    Given the root has 2 running agents
    And the root delegates to "c"
    And the root delegates to "d"
    When opening fails with "No such luck"
    And "agent-1" answers "Done."
    Then the root is given a report from "c" saying "No such luck"
    And its outcome is failed
    And "d" is calling its model

  @FAN01 @FAN01.1 @real @extra
  Scenario: A wrong model is refused at the call, not in its turn
    Given the root has 2 running agents
    When the root delegates "Go." to "c" with model "gigantic"
    Then the call fails with MODEL_UNAVAILABLE
    And the store holds 2 histories

  @FAN02 @FAN02.1
  Scenario: Leads leave a slot for their children, which go before tasks that came earlier
    Given the root has delegated to "one" as "lead"
    And the root delegates to "two" as "lead"
    And the result's details include status "queued"
    And "one" has delegated to "x"
    And the root delegates to "early"
    And "one" delegates to "y"
    When "one > x" answers "Done."
    Then "one > y" is calling its model
    And "early" has made 0 model calls

  @FAN02 @FAN02.1
  Scenario: A task that could never start is refused
    Given the root has delegated to "one" as "lead"
    And "one" has delegated to "deputy" as "lead"
    When "one > deputy" delegates to "x"
    Then the call fails with LIVE_AGENT_LIMIT saying "would never start"

  @FAN02 @FAN02.2
  Scenario: A full queue refuses, and leaves nothing behind
    Given the user sets max_queued_tasks to 1
    And the root has 2 running agents
    And the root delegates to "c"
    When the root delegates to "d"
    Then the call fails with LIVE_AGENT_LIMIT saying "The queue is full…max_queued_tasks"
    And the store holds 3 histories

  @FAN02 @FAN02.2
  Scenario: The default toolset has a queue too, unless the setting turns it off
    Given the user's subagent settings are max_live_agents 2 and max_queued_tasks 0
    And the root has 2 running agents
    When the root delegates to "c"
    Then the call fails with LIVE_AGENT_LIMIT saying "All 2 slots"
    When the user's subagent settings are max_live_agents 2
    And the user writes "/reload"
    And the root delegates to "c"
    Then the result's details include status "queued"

  @FAN02 @FAN02.3 @fake @real @extra
  Scenario Outline: After a restart a queued task is an interrupted one, which can be continued
    Given the root has 2 running agents
    And the root delegates "Third job." to "c"
    And the call succeeds
    And <the end>
    When the user resumes the session
    Then what the user was told says "Interrupted, with no report: agent-1, agent-2, c."
    When the user writes "/agents continue"
    And "agent-1" answers "Done."
    Then the conversation sent for "c" says "Third job."
    When "c" answers "From c."
    Then the root is given a report from "c" saying "From c."

    Examples:
      | the end        |
      | Pi is killed   |
      | the user quits |

  @FAN01 @FAN01.2
  Scenario: A queued task is named as such, can be steered, and has taken no time
    Given the root has 2 running agents
    When the root delegates to "c"
    Then the result's details include {"delegation_status": {"directSubagents": [{}, {}, {"name": "c", "state": "queued"}]}}
    When the root asks "c" "More."
    Then the call fails with SUBAGENT_BUSY saying '"c" is queued. Wait for its report, or steer it with isSteer: true.'
    When 30 seconds pass
    And the root calls list_subagents with name "c"
    Then the result's details include {"agents": [{"elapsedMs": 0}]}
    When the root stops "c"
    Then the result's details include {"reports": [{"elapsedMs": 0, "notes": []}]}

  @FAN01 @FAN01.2
  Scenario: A queued agent's steers follow its task, each as a paragraph
    Given the root has 2 running agents
    And the root delegates to "c"
    And the root steers "c" with "Be brief."
    When "agent-1" answers "Done."
    Then the conversation sent for "c" is:
      """
      You are the subagent "c".

      Do the job.

      Be brief.
      """

  @FAN01 @FAN01.1 @UX11
  Scenario: In its turn it opens, and other extensions hear of no second start
    Given the user sets max_live_agents to 1
    And the root has delegated to "a"
    And the root delegates to "b"
    And opening is paused
    When "a" answers "Done."
    And the root calls list_subagents with name "b"
    Then the result's details include {"agents": [{"state": "running"}]}
    When the root steers "b" with "Left."
    Then the result says "including 1 still opening"
    When opening resumes
    Then other extensions have heard:
      | subagents:started  | {"name": "a"} |
      | subagents:started  | {"name": "b"} |
      | subagents:finished | {"name": "a"} |

  @FAN01 @FAN01.1
  Scenario: Stopping one queued task frees no slot for another
    Given the root has 2 running agents
    And the root delegates to "c"
    And the root delegates to "d"
    When the root stops "c"
    Then "d" has made 0 model calls

  @FAN01 @FAN01.1 @SET05 @SET05.6
  Scenario: A limit that is raised starts a queued task at once
    Given the root has 2 running agents
    And the root delegates to "c"
    When the user writes "/agents settings max_live_agents 3"
    Then "c" is calling its model

  @FAN01 @FAN01.1
  Scenario: A task that is stopped on its way into the queue is refused
    Given the root has 2 running agents
    And saving is paused
    And the root delegates to "c"
    When the user presses Esc
    And saving resumes
    Then the call fails with ABORTED
    And the store holds 2 histories

  @FAN01 @FAN01.1 @ISO07 @ISO07.1
  Scenario: A new agent that cannot start in its turn has no branch on record
    Given the user has the role "writer" with "isolation: worktree"
    And the root has 2 running agents
    And the root delegates to "c" as "writer"
    When opening fails with "No such luck"
    And "agent-1" answers "Done."
    Then the stored record of "c" includes state "idle" and branch absent

  @FAN01 @FAN01.1 @ISO07 @ISO07.3
  Scenario: A follow-up that cannot start in its turn keeps the agent's branch
    Given the user has the role "writer" with "isolation: worktree"
    And the root has delegated to "c" as "writer"
    And the file "/worktrees/c/note.txt" holds "Changed"
    And "c" answers "Done."
    And the root has 2 running agents
    And the root asks "c" "Again."
    When opening fails with "No such luck"
    And "agent-1" answers "Done."
    Then the stored record of "c" includes state "idle" and branch.name "subagents/c"

  @FAN02 @FAN02.1
  Scenario: A limit that is lowered leaves no lead waiting for a child that cannot start
    Given the root has delegated to "one" as "lead"
    And "one" has delegated to "x"
    And "one" delegates to "y"
    And the user writes "/agents settings max_live_agents 1"
    Then "one > y" has made 0 model calls
    When "one > x" answers "Done."
    Then "one > y" is calling its model

  @FAN02 @FAN02.1
  Scenario: Only leads count against the leads' share of the slots
    Given the root has delegated to "leaf"
    When the root delegates to "one" as "lead"
    Then "one" is calling its model

  @FAN02 @FAN02.2
  Scenario: With no queue, leads may take every slot
    Given the user's subagent settings are max_live_agents 2 and max_queued_tasks 0
    And the root has delegated to "one" as "lead"
    When the root delegates to "two" as "lead"
    Then "two" is calling its model
