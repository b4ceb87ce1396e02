Feature: Reports
  Each accepted task reports once, to the parent that started it, and says truthfully how it ended.

  @RP04 @RP04.1 @RP04.2 @fake @real
  Scenario: A report has the final text and the way to the rest
    Given the probe extension is installed
    And the root has delegated to "a"
    When "a" says "Let me look." and calls work
    And "a" replies {"thinking": "Secret musings.", "text": "All 12 pass."}
    Then the root is given a report from "a"
    And the report is:
      """
      [Subagent report: a worker's result, not the user's words] "a" (role: general): completed
      Complete conversation: `<history>`. Read it if more context is needed.

      > All 12 pass.

      Your subagents: 1, 0 running
      - a (role: general): done
      Live agents in the whole tree: 0 of 8

      Idle subagents can be asked again with ask_subagent.
      """
    And the report's details include {"name": "a", "agentType": "general", "cwd": "/work/app", "outcome": "completed", "result": "All 12 pass.", "error": null}

  @RP04 @RP04.1
  Scenario: A report says so when the history has gone
    Given the root has delegated to "a"
    And the history of "a" is deleted
    When "a" answers "Done."
    Then the root is given a report from "a" saying "history is unavailable…Done."

  @RP10 @RP10.1 @RP10.2
  Scenario: Text and details share one snapshot, of direct children only
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "deep"
    And the root has delegated to "a"
    And the root has delegated to "b"
    And the root is busy
    When "a" answers "Done."
    And "b" answers "Done."
    And the root's model answers by itself again
    Then the root is given a report from "b" saying "- lead (role: lead): running\n- a (role: general): done\n- b (role: general): done\nLive agents in the whole tree: 2 of 8"
    And the report's details include {"delegation_status": {"directSubagents": [{"state": "running"}, {"state": "done"}, {"state": "done"}], "liveAgents": 2}}

  @L10 @L10.1 @L10.2 @fake @real
  Scenario Outline: A run without a proper answer says so, and never gives an older one
    Given the probe extension is installed
    And the root has an idle agent "a"
    And the root has asked "a" "Again."
    When "a" replies <reply>
    Then the root is given a report from "a" saying "<words>"
    And its outcome is <outcome>
    And the report does not say "The first answer."
    And the root has asked "a" "Once more."

    Examples:
      | reply                                          | outcome    | words                     |
      | {"error": "Out of credit"}                     | failed     | Out of credit…no text     |
      | {"text": "Half of it", "error": "Bad request"} | failed     | Bad request…Half of it    |
      | {"text": ""}                                   | incomplete | no output                 |
      | {"thinking": "Hm."}                            | incomplete | only non-text output      |
      | {"text": "The list is", "cutOff": true}        | incomplete | cut off…The list is       |
      | {"text": "[abort]"}                            | aborted    | was aborted               |

  @L09 @L10 @L10.3 @real
  Scenario: Turn ends, a tool error and a retry make no report, and the task succeeds
    Given Pi's settings include retry.enabled true, retry.baseDelayMs 1 and retry.provider.maxRetries 0
    And the root has delegated to "a"
    When "a" runs "exit 3"
    And the provider of "a" fails with status 503 and "overloaded"
    Then the root has no report from "a"
    When "a" answers "Recovered."
    Then the root is given a report from "a" saying "Recovered."
    And its outcome is completed
    And the root has 1 report from "a"

  @E02 @E02.1 @E02.2 @E02.4 @E04 @E04.1 @RP05 @U12 @U12.3
  Scenario: Late callbacks repeat no report and do not touch the next task
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "a" as "lead"
    And the root is busy
    And "a" answers "Old answer."
    And the root has asked "a" "Again."
    When the first session of "a" uses every callback again
    Then the call fails with ABORTED
    And the root is given a report from "a" saying "Old answer."
    And the root has 1 report from "a"
    And the widget is:
      """
      a[1] thinking
      """
    And what the user was told is empty
    And the status line is empty
    And the user has been shown 0 dialogs
    When the root asks "a" "And again."
    Then the call fails with SUBAGENT_BUSY saying "is working (thinking)…1 of 8"

  @RP09 @RP09.1 @RP09.2
  Scenario: A parent's long turn holds up neither the clean-up nor an ask
    Given the root has delegated to "a"
    And the root is busy
    When "a" answers "Done."
    Then "a" has had 1 session on one history, and holds 0 now
    And the lock is free
    When the root asks "a" "Again."
    Then the call succeeds

  @MB06 @MB06.1
  Scenario Outline: An oversized result is cut visibly
    Given the root has delegated to "a"
    When "a" answers "<answer>"
    Then the root is given a report from "a" saying "xxxx…[Cut at 50 KB or 2,000 lines…The whole text is in /home/user/.pi/agent/subagents/histories/"
    And the report has under 56000 characters
    And the report's details include result "<answer>"

    Examples:
      | answer                         |
      | {3000 × xxxx\\n}               |
      | {1500 × xxxx and so forth, at some length\\n}{9000 × y} |
      | {5000000 × x}                  |

  @MB06 @MB06.2
  Scenario: The details of a status list have every running agent, and the latest 50 of the others
    Given the root has delegated to "oldest"
    And the root has 53 idle agents
    When the root asks "agent-1" "Still there?"
    Then the result says "- oldest (role: general): running\n- agent-1 (role: general): running\n- agent-46 (role…(44 more are not listed; their names still work)"
    And the result's details include delegation_status.directSubagentCount 54 and delegation_status.omittedCount 2

  @MB06 @MB06.2
  Scenario: The text of a status list names ten agents even if more are running
    Given the user sets max_live_agents to 128
    When the root has 60 running agents
    Then the result says "Your subagents: 60, 60 running\n- agent-1 (role…- agent-10 (role: general): running\n(50 more are not listed"
    And the result's details include delegation_status.activeDirectSubagentCount 60 and delegation_status.omittedCount 0
