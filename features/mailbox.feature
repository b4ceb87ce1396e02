Feature: The root's mailbox
  Reports wait in a mailbox of their own until the root can take them, so neither Esc nor an exit loses one.

  @RP01 @RP06 @RP06.1 @RP06.2 @MB03 @MB03.1 @fake @real
  Scenario: A busy root gets all that are ready in its next request
    Given the root has delegated to "a"
    And the root has delegated to "b"
    And the root is busy
    When "a" answers "One."
    And "b" answers "Two."
    Then the root has no report from "a"
    When the root's model answers by itself again
    Then the root is given a report from "a" saying "One."
    And the root is given a report from "b" saying "Two."
    And reports have cost the root 1 model call

  @RP01 @fake @real @extra
  Scenario: A root that goes on working has the report before its next step
    Given the root has delegated to "a"
    And the root is busy
    And "a" answers "In mid-run."
    When the root delegates to "b"
    Then the conversation sent for the root says 'Task submitted to "b"…In mid-run.'

  @MB03 @MB03.1
  Scenario: An idle root is woken once for children that end together
    Given the root has 3 running agents
    When these agents answer at the same moment: "agent-1", "agent-2", "agent-3"
    Then the root is given a report from "agent-3"
    And reports have cost the root 1 model call

  @MB03 @MB03.2 @fake @real
  Scenario: A sibling that still works delays no report
    Given the root has delegated to "quick"
    And the root has delegated to "slow"
    When "quick" answers "Done."
    Then the root is given a report from "quick" saying "- slow (role: general): running"

  @MB03 @MB03.2
  Scenario: A sibling that is slow to close delays a report by a tenth of a second at most
    Given the root has 2 running agents
    And closing is paused for "agent-2"
    When these agents answer at the same moment: "agent-1", "agent-2"
    And 0.1 seconds pass
    Then the root is given a report from "agent-1"

  @RP03 @real
  Scenario: A report never lands between a tool call and its result
    Given the probe extension is installed
    And work is paused
    When the root makes these calls in one turn:
      | subagent | {"name": "a", "prompt": "Go."} |
      | work     | {}                             |
    And "a" answers "Instant."
    And work resumes
    Then the root is given a report from "a"
    And the tool calls sent for the root are subagent, work, each directly followed by its result

  @RP06 @RP06.2 @MB01 @MB01.1 @MB01.2 @MB02 @MB02.1 @MB02.2 @fake @real
  Scenario: Esc keeps a waiting report, and starts no turn for it or for later ones
    Given the root has delegated to "a"
    And the root has delegated to "b"
    And the root is busy
    And "a" answers "Before Esc."
    When the user presses Esc
    Then a report from "a" is recorded and shown in the root's conversation
    When "b" answers "After Esc."
    Then a report from "b" is recorded and shown in the root's conversation
    And reports have cost the root 0 model calls
    When the user writes "Where were we?"
    Then the conversation sent for the root says "Before Esc.…After Esc.…Where were we?"
    And the root has 1 report from "a"
    When the root has asked "a" "Again."
    And "a" answers "Later."
    Then the root is given a report from "a" saying "Later."

  @MB01 @MB01.1 @real @extra
  Scenario: Esc during a tool call keeps the report too
    Given the root has delegated to "a"
    And the root runs "echo $$ > pid; sleep 600"
    And the process in "/work/app/pid" is running
    And "a" answers "Kept."
    When the user presses Esc
    Then a report from "a" is recorded and shown in the root's conversation
    And reports have cost the root 0 model calls

  @MB02 @MB02.1 @fake @real @extra
  Scenario: After the root's run fails, a report starts no turn
    Given the root has delegated to "a"
    And the provider of the root fails with "Out of credit"
    When "a" answers "Done."
    Then a report from "a" is recorded and shown in the root's conversation
    And reports have cost the root 0 model calls

  @MB04 @MB04.1 @real
  Scenario: A report during a compaction arrives once, afterwards
    Given Pi's settings include compaction.keepRecentTokens 1
    And the user writes "Something to compact."
    And the root has delegated to "a"
    And the user starts a compaction
    When "a" answers "Meanwhile."
    Then the root has no report from "a"
    When the compaction ends
    Then the root is given a report from "a" saying "Meanwhile."
    And the root has 1 report from "a"
    And reports have cost the root 1 model call

  @MB04 @MB04.2 @real
  Scenario: A report during a retry arrives once, afterwards
    Given Pi's settings include retry.enabled true, retry.baseDelayMs 1 and retry.provider.maxRetries 0
    And the root has delegated to "a"
    And the root is busy
    And the provider of the root fails with status 503 and "overloaded"
    When "a" answers "Meanwhile."
    And the root's model answers by itself again
    Then the root is given a report from "a" saying "Meanwhile."
    And the root has 1 report from "a"

  @MB04 @MB04.3 @real
  Scenario: A report while the root settles arrives once, afterwards
    Given the probe extension is installed
    And the root has delegated to "a"
    And the root is busy
    And the root's settling is paused
    And the root's model answers by itself again
    And something has reached the root's settling
    When "a" answers "Meanwhile."
    And the root's settling resumes
    Then the root is given a report from "a" saying "Meanwhile."
    And the root has 1 report from "a"
    And reports have cost the root 1 model call

  @RP07 @RP07.1 @RP07.2 @fake @real
  Scenario: A closing root starts no run, and nothing reaches the next session
    Given the probe extension is installed
    And the root has delegated to "done"
    And the root has delegated to "working"
    And the root is busy
    And "done" answers "Just in time."
    When the user starts a new session
    And the user writes "Hello."
    Then the conversation sent for the root is:
      """
      Hello.
      """
    And reports have cost the root 0 model calls
    And "working" is not calling its model
    And the previous session says "subagent-report" once
    And the previous session says "Just in time."

  @RP07 @RP07.1
  Scenario: A report does not wake an idle root that has begun to close
    Given the root has 2 running agents
    And closing is paused for "agent-2"
    When these agents answer at the same moment: "agent-1", "agent-2"
    And the user starts to quit
    And 0.1 seconds pass
    And closing resumes for "agent-2"
    Then reports have cost the root 0 model calls
    And the root has 1 report from "agent-1"
    And the root has 1 report from "agent-2"

  @MB05 @MB05.1 @real @process @extra
  Scenario Outline: A headless Pi prints the answer made from the reports
    When the user runs pi with "<mode>" and a prompt
    And the root has delegated to "a"
    And the root has delegated to "b"
    And the root answers "They are on it."
    And "a" answers "One."
    And the root is given a report from "a"
    And the root answers "One is in."
    And "b" answers "Two."
    And the root is given a report from "b"
    And the root answers "Both are in."
    Then Pi exits with status 0
    And the output says "Both are in."
    And the lock is free

    Examples:
      | mode        |
      | -p          |
      | --mode json |

  @MB05 @MB05.2 @real
  Scenario Outline: A signal ends the wait
    When the user runs pi with "-p" and a prompt
    And the root has delegated to "a"
    And the root replies <reply>
    And Pi is sent <signal>
    Then Pi exits with status <status>
    And the store has "a" as interrupted

    Examples:
      | reply                    | signal  | status |
      | {"text": "It is on it."} | SIGTERM | 143    |

    @extra
    Examples:
      | reply                      | signal  | status |
      | {"error": "Out of credit"} | SIGTERM | 143    |
      | {"text": "It is on it."}   | SIGHUP  | 129    |
      | {"error": "Out of credit"} | SIGHUP  | 129    |

  @MB02 @MB02.1 @MB05 @MB05.1 @real
  Scenario: A headless root that fails lets its children finish, and exits with the error
    When the user runs pi with "-p" and a prompt
    And the root has delegated to "a"
    And the provider of the root fails with "Out of credit"
    And "a" answers "Done anyway."
    Then Pi exits with status 1
    And the output says "Out of credit"
    And the root has 1 report from "a"
