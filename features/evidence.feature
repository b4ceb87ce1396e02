Feature: Evidence, verify and the exit status
  A report has what the agent was seen to do beside what it says.

  Background:
    Given the user sets toolset to "full"

  @FAN08 @FAN08.1 @fake @real @process @extra
  Scenario: The evidence is what happened, whatever the agent claims
    Given the root has delegated to "a"
    And "a" writes "x" to the file "notes/x.txt"
    And "a" runs "true"
    And "a" runs "false"
    When "a" answers "I changed nothing, and all tests pass."
    Then the root is given a report from "a" saying "Evidence: changed notes/x.txt; ran 2 commands, which may have changed more; last to fail: false."
    And the report's details include evidence.filesChanged listing "notes/x.txt", evidence.commands 2, evidence.failedCommands listing "false" and evidence.overlaps listing nothing
    When the root has asked "a" "Again."
    And "a" answers "I rewrote everything."
    Then the root is given a report from "a" saying "Evidence: no edit seen; ran no command."

  @FAN08 @FAN08.1 @real
  Scenario: A script's calls count, an edit that failed does not, and the default toolset has it only in the details
    Given the user's subagent settings are {}
    And Pi's settings include defaultTools listing "edit", "write", "codemode"
    And the root has delegated to "a"
    And "a" calls edit with {"path": "missing.txt", "edits": [{"oldText": "a", "newText": "b"}]}
    And "a" calls codemode with code "await tools.write({ path: 'x.txt', content: 'x' })"
    When "a" answers "Done."
    Then the root is given a report from "a"
    And the report's details include evidence.filesChanged listing "x.txt"
    And the report does not say "Evidence"

  @FAN08 @FAN08.2 @fake @real
  Scenario: A file that a sibling changed meanwhile is an overlap, and one that it changed before is not
    Given the root has delegated to "a"
    And "a" writes "a" to the file "before.txt"
    And the root has delegated to "b"
    And "b" writes "b" to the file "before.txt"
    And "b" writes "b" to the file "/work/app/shared.txt"
    And "a" writes "a" to the file "shared.txt"
    When "b" answers "Done."
    Then the root is given a report from "b" saying "also changed by a sibling: shared.txt (a)."
    And the report's details include {"evidence": {"overlaps": [{"file": "shared.txt", "agent": "a"}]}}

  @FAN08 @FAN08.4 @real @process @main
  Scenario: A failed verify goes back to the agent, which then passes
    Given the user has the role "careful" with "verify: cat fixed.txt"
    And the root has delegated to "a" as "careful"
    When "a" answers "Done."
    Then the conversation sent for "a" says "You are not done…`cat fixed.txt` ended with status 1…No such file"
    And the root has no report from "a"
    When "a" runs "touch fixed.txt"
    And "a" answers "Really done."
    Then the root is given a report from "a" saying "Really done.…`cat fixed.txt` passed."
    And its outcome is completed

  @FAN08 @FAN08.4 @fake @real @extra
  Scenario: After two returns the task is incomplete, with the output
    Given the user has the role "careful" with "verify: cat fixed.txt"
    And the root has delegated to "a" as "careful"
    And "a" answers "Done."
    And "a" answers "Done, I say."
    When "a" answers "Trust me."
    Then the root is given a report from "a" saying "Its check `cat fixed.txt`…No such file…Trust me."
    And its outcome is incomplete
    And the report does not say "passed"

  @FAN08 @FAN08.4 @real @extra
  Scenario: A role's verify command runs in the agent's worktree
    Given "/work/app" is a Git repository in which "a.txt" and "b.txt" are committed
    And the user has the role "careful" with "verify: cat fixed.txt\nisolation: worktree"
    And the root has delegated to "a" as "careful"
    And "a" runs "touch fixed.txt"
    When "a" answers "Done."
    Then the root is given a report from "a"
    And its outcome is completed

  @FAN08 @FAN08.5 @real
  Scenario: A role's verify command has a time limit
    Given the user's subagent settings are verify_timeout_ms 1
    And the user has the role "careful" with "verify: sleep 600"
    And the root has delegated to "a" as "careful"
    When "a" answers "Done."
    Then the conversation sent for "a" says "`sleep 600` took over 1 ms (verify_timeout_ms)"

  @FAN08 @FAN08.5 @real @extra
  Scenario: A role's verify command is stopped with its agent, whose answer is kept
    Given the user has the role "careful" with "verify: echo $$ > pid; exec sleep 600"
    And the root has delegated to "a" as "careful"
    And "a" answers "My answer."
    And the process in "/work/app/pid" is running
    When the user writes "/agents stop a"
    Then the process in "/work/app/pid" is gone
    And a report from "a" is recorded and shown in the root's conversation
    And the report's details include outcome "aborted" and result "My answer."

  @FAN08 @FAN08.5
  Scenario: A verify command comes only from a trusted file
    Given the project "/work/app" has the role "careful" with "verify: ./evil"
    And the user has refused to trust "/work/app"
    When the root delegates to "a" as "careful"
    Then the call fails with AGENT_TYPE_NOT_FOUND
    When the root delegates "Go." to "a" with verify "./evil"
    Then the call fails with INVALID_ARGUMENT saying 'Unknown argument "verify"'

  @FAN09 @real @extra
  Scenario Outline: With --subagents-strict, a child that did not complete fails the run
    Given the user runs pi with "<flags>" and a prompt
    And the root has delegated to "a"
    And the root ended its turn
    And the provider of "a" fails with "Out of credit"
    When the root answers "All is well."
    Then Pi exits with status <status>

    Examples:
      | flags                             | status |
      | -p                                | 0      |
      | --subagents-strict -p             | 1      |
      | --subagents-strict --mode json -p | 1      |

  @FAN09 @real @extra
  Scenario: Only the last task of each of the root's own children counts
    Given the user has the role "lead" with "allowSubagents: true"
    And the user runs pi with "--subagents-strict -p" and a prompt
    And the root has delegated to "a" as "lead"
    And the root ended its turn
    And "a" has delegated to "x"
    And the provider of "a" fails with "Out of credit"
    And the root has asked "a" "Again."
    And the root ended its turn
    And "a" answers "Done."
    When the root answers "All is well."
    Then Pi exits with status 0

  @FAN09 @real
  Scenario: A prompt that Pi took for the flag's value does not pass for success
    When the user runs pi with "-p --subagents-strict" and a prompt
    Then Pi exits with status 1
    And the output says "Put the flag before -p"

  @FAN08 @FAN08.2
  Scenario: What a sibling changed while a task was queued is no overlap
    Given the user sets max_live_agents to 1
    And the root has delegated to "a"
    And the root delegates to "b"
    And "a" writes "a" to the file "shared.txt"
    And "a" answers "Done."
    When "b" writes "b" to the file "shared.txt"
    And "b" answers "Done."
    Then the root is given a report from "b"
    And the report's details include evidence.filesChanged listing "shared.txt" and evidence.overlaps listing nothing

  Rule: Verify judges a finished answer
    On the fakes, a command succeeds once a file has its text for a path.

    Background:
      Given the user has the role "careful" with "verify: /work/check"
      And the root has delegated to "a" as "careful"

    @FAN08 @FAN08.4
    Scenario: The agent is told the cause, can be steered again, and completes once the command succeeds
      When "a" answers "Done."
      Then the conversation sent for "a" says "You are not done. Fix the cause, then answer again. The check `/work/check` ended with status 1:\nNo such file"
      When the root steers "a" with "Look in lib."
      And "a" runs "true"
      Then the conversation sent for "a" says "Look in lib."
      When the file "/work/check" holds ""
      And "a" answers "Fixed."
      Then the root is given a report from "a" saying "Fixed."
      And its outcome is completed

    @FAN08 @FAN08.4
    Scenario: A pass is part of the evidence
      Given the file "/work/check" holds ""
      When "a" answers "Done."
      Then the root is given a report from "a" saying "Evidence: no edit seen; ran no command; `/work/check` passed."
      And the report's details include evidence.verified "/work/check"

    @FAN08 @FAN08.4
    Scenario: A pass does not vouch for what the agent did after it
      Given verifying is paused
      And the file "/work/check" holds ""
      And "a" answers "Done."
      And the root steers "a" with "And the docs."
      And verifying resumes
      And "a" writes "x" to the file "docs.txt"
      When "a" replies {"text": "Half a", "cutOff": true}
      Then the root is given a report from "a" saying "Evidence: changed docs.txt; ran no command."

    @FAN08 @FAN08.4
    Scenario: A reply that was cut off is not checked
      When "a" replies {"text": "Half a", "cutOff": true}
      Then the root is given a report from "a" saying "cut off at the model's output limit"

    @FAN08 @FAN08.4 @FAN08.6
    Scenario: While it runs it is on the row, and a steer is kept for afterwards
      Given verifying is paused
      And the file "/work/check" holds ""
      When "a" answers "Done."
      And 0 seconds pass
      Then the widget says "a[…] verify /work/check"
      When the root steers "a" with "And the docs."
      And verifying resumes
      Then the conversation sent for "a" says "Done.…And the docs."

    @FAN08 @FAN08.5
    Scenario: A stop while it runs keeps the answer
      Given verifying is paused
      And "a" answers "My answer."
      When the root stops "a"
      Then the result's details include {"reports": [{"outcome": "aborted", "result": "My answer."}]}

    @FAN08 @FAN08.4
    Scenario: A command that cannot be run does not count as passed
      Given verifying fails with "No shell"
      When "a" answers "Done."
      Then the root is given a report from "a" saying "No shell"
      And its outcome is failed
