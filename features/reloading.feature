Feature: Agents go on through a reload
  A reload replaces the extension and leaves its agents alone. New tasks get the new roles and settings.

  Background:
    Given the probe extension is installed
    And the user has the role "lead" with "allowSubagents: true"

  @KEEP01 @KEEP01.1 @KEEP01.2 @fake @real @process @main
  Scenario: Open requests, a dialog and a grandchild go through three reloads
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead > x" calls ui with method "setStatus" and args listing "key", "Halfway"
    And "lead > x" asks the user to confirm "Delete it?"
    When the user writes "/reload"
    And the user writes "/reload"
    And the user writes "/reload"
    Then "lead" has made 2 model calls
    And "lead" is calling its model
    And the widget says "lead[2] thinking\n  x[2] needs you"
    And the status line says "[subagent: lead > x] Halfway"
    When the user confirms
    Then the result says "got true"
    When "lead" has delegated to "y"
    And "lead > x" answers "From x."
    And "lead > y" answers "From y."
    And "lead" ends its turn
    And "lead" answers "Both are done."
    Then the root is given a report from "lead" saying "completed…Both are done."
    And the root has 1 report from "lead"
    And the children add 8 cents to Pi's totals, if this Pi can record that

  @KEEP01 @KEEP01.1 @real @process @extra
  Scenario: A command and an MCP server go through a reload
    Given the trusted project "/work/app" allows "/work/b"
    And the user has trusted "/work/b"
    And the project "/work/b" has the MCP server "loud" with direct exposure
    And the root has delegated to "b" in "/work/b"
    And "b" runs "mkfifo gate; cat gate"
    When the user writes "/reload"
    And the user runs "echo Through > /work/b/gate"
    Then the result says "Through"
    And the process in "/work/b/mcp.pid" is running

  @KEEP01 @KEEP01.3 @fake @real
  Scenario: A report that waits during a reload wakes the root afterwards, once
    Given the root has delegated to "a"
    And reloading is paused
    And the user starts to reload
    And something has reached reloading
    When "a" answers "Meanwhile."
    Then the root has no report from "a"
    When reloading resumes
    Then the root is given a report from "a" saying "Meanwhile."
    And the root has 1 report from "a"
    And the conversation sent for the root does not say "never reached you"

  @KEEP01 @KEEP01.3
  Scenario: A reload does not undo Esc
    Given the root has delegated to "a"
    And the root is busy
    And the user presses Esc
    When the user writes "/reload"
    And "a" answers "Done."
    Then a report from "a" is recorded and shown in the root's conversation
    And reports have cost the root 0 model calls

  @KEEP01 @KEEP01.2 @UX11 @U07 @U07.1
  Scenario: Notices and events from the middle of a reload arrive after it, once
    Given the root has delegated to "a"
    And reloading is paused
    And the user starts to reload
    When "a" calls ui with method "notify" and args listing "Halfway."
    And "a" answers "Done."
    Then what the user was told is empty
    When reloading resumes
    And the user writes "/reload"
    Then what the user was told says "[subagent: a] Halfway." once
    And other extensions have heard:
      | subagents:started  | {"name": "a"}                         |
      | subagents:finished | {"name": "a", "outcome": "completed"} |

  @KEEP01 @KEEP01.2 @U09
  Scenario: A dialog and a new child from the middle of a reload wait for its end
    Given the root has delegated to "lead" as "lead"
    And the root has 2 running agents
    And reloading is paused
    And the user starts to reload
    When "lead" delegates to "x"
    And "agent-1" asks the user to confirm "Delete it?"
    Then the user has been shown 0 dialogs
    And "lead > x" is not calling its model
    When reloading resumes
    And the user confirms
    Then the result says "got true"
    And "lead > x" is calling its model

  @KEEP01 @KEEP01.2 @U09
  Scenario: The terminal drops a dialog at a reload, so it is shown again, and before those behind it
    Given the user is at a terminal
    And the root has 2 running agents
    And "agent-1" asks the user to confirm "First?"
    And "agent-2" asks the user to confirm "Second?"
    When the user writes "/reload"
    Then the user is asked "First?"
    When the user confirms
    Then the user is asked "Second?"
    And the user has been shown 3 dialogs

  @KEEP01 @KEEP01.2
  Scenario: A lead from before the reload can still ask for trust
    Given the trusted project "/work/app" allows "/work/b"
    And the project "/work/b" has the role "local" with "description: Local"
    And the root has delegated to "lead" as "lead"
    And the user writes "/reload"
    When "lead" delegates to "x" in "/work/b"
    And the user chooses "Trust for this session"
    Then the call succeeds

  @KEEP02 @KEEP02.1 @fake @real @changes-prompt
  Scenario: New tasks get the new roles and settings, and refusals keep their codes
    Given the root has delegated to "a"
    And the user has the role "fresh" with "description: New"
    And the user sets max_live_agents to 2 and max_queued_tasks to 0
    When the user writes "/reload"
    And the root delegates to "b" as "missing"
    Then the call fails with AGENT_TYPE_NOT_FOUND
    When the root has delegated to "b" as "fresh"
    Then the system prompt of "b" says "You are the fresh."
    When the root delegates to "c"
    Then the call fails with LIVE_AGENT_LIMIT

  @KEEP02 @KEEP02.1
  Scenario: A task keeps the tools that it began with
    Given the user sets toolset to "full"
    And the root has delegated to "lead" as "lead"
    And the user's subagent settings are {}
    When the user writes "/reload"
    And "lead" lists its subagents
    Then the call succeeds

  @KEEP02 @KEEP02.2 @real
  Scenario: If the reload has removed this package, its agents are stopped
    Given the root has delegated to "a"
    And "a" runs "echo $$ > pid; sleep 600"
    And Pi's settings include packages listing nothing
    And the user writes "/reload"
    When 30 seconds pass
    Then the process in "/work/app/pid" is gone
    And what the user was told says "did not come back…1 agent was stopped"
    And the store has "a" as interrupted
    And the lock is free

  @KEEP02 @KEEP02.2 @fake @real @changes-prompt @extra
  Scenario: If an update cannot adopt the tree, its agents are stopped, and can be continued
    Given the root has 2 running agents
    And an update that cannot take over running agents is installed
    And reloading is paused
    And the user starts to reload
    And "agent-2" answers "Just in time."
    When reloading resumes
    Then what the user was told says "was updated…1 agent was stopped…/agents continue"
    And the root is given a report from "agent-2" saying "Just in time."
    And the store has "agent-1" as interrupted
    When the user writes "/agents continue"
    And "agent-1" answers "Done after all."
    Then the root is given a report from "agent-1" saying "Done after all."

  @KEEP02 @KEEP02.3 @fake @real
  Scenario: With on_reload set to stop, a reload stops them
    Given the user sets on_reload to "stop"
    And the root has delegated to "a"
    When the user writes "/reload"
    Then "a" is not calling its model
    And what the user was told says "Interrupted, with no report: a."

  @KEEP02 @KEEP02.1 @FAN01 @FAN01.1
  Scenario: A raised limit starts a queued task
    Given the user sets max_live_agents to 1 and max_queued_tasks to 1
    And the root has delegated to "a"
    And the root delegates to "b"
    And the user sets max_live_agents to 2
    When the user writes "/reload"
    Then "b" is calling its model

  @KEEP01 @KEEP01.2 @FAN01 @FAN01.1
  Scenario: A task with a model of its own can be queued in the middle of a reload
    Given the user sets toolset to "full" and max_live_agents to 2
    And the root has delegated to "lead" as "lead"
    And the root has delegated to "a"
    And reloading is paused
    And the user starts to reload
    When "lead" delegates "Go." to "x" with model "small"
    Then the result says 'Task queued for "x"'
    When reloading resumes
    And "a" answers "Done."
    Then "lead > x" uses the model "small" with thinking medium

  @KEEP01 @KEEP01.2 @U07 @U07.2 @U07.3
  Scenario: Each status that is still set is shown again, and none that was cleared
    Given the root has 3 running agents
    And "agent-1" calls ui with method "setStatus" and args listing "build", "compiling"
    And "agent-2" calls ui with method "setStatus" and args listing "build", "linking"
    And "agent-3" calls ui with method "setStatus" and args listing "build", "testing"
    And "agent-3" answers "Done."
    When the user writes "/reload"
    Then the status line is:
      """
      [subagent: agent-1] compiling
      [subagent: agent-2] linking
      """
