Feature: /agents continue
  One command carries on whatever a crash, a quit or a provider cut off, and hands over the reports that never arrived.

  Background:
    Given the probe extension is installed
    And the user has the role "lead" with "allowSubagents: true"

  @KEEP05 @KEEP05.1 @KEEP05.3 @KEEP05.5 @fake @real @process @main
  Scenario: After a crash it finishes a whole tree
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "cut"
    And "lead" has delegated to "done"
    And "lead > done" answers "Found early."
    And the root has delegated to "a"
    And the root is busy
    And "a" answers "Never delivered."
    And Pi is killed
    When the user resumes the session
    Then what the user was told says "Interrupted, with no report: lead, lead > cut.…/agents continue"
    When the user writes "/agents continue"
    Then what the user was told says "Continuing lead, lead > cut. Handed over the report of a."
    And the root is given a report from "a" saying "completed…Never delivered."
    And the conversation sent for "lead > cut" says "Do the job.…Your task was cut off…Carry on"
    And the conversation sent for "lead" says 'carry on too, and will report by themselves: "cut"'
    And "lead > done" has made 1 model call
    When "lead > cut" answers "Found late."
    And "lead" ends its turn
    Then "lead" is given a report from "done" saying "Found early."
    And "lead" is given a report from "cut" saying "Found late."
    When "lead" answers "All done."
    Then the root is given a report from "lead" saying "completed…All done.…carried on from its history"
    When the user writes "/agents continue all"
    And the user writes "Anything else?"
    Then what the user was told says "There is nothing to continue"
    And the root has 1 report from "a"
    And the conversation sent for the root does not say "never reached you"
    And the conversation sent for "lead" does not say "never reached you"

  @KEEP05 @KEEP05.2 @fake @real
  Scenario: After a lead and its child have failed, it goes on with both, and with the child that ended with the lead
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x" and "y"
    And "lead" ends its turn
    And the provider of "lead > x" fails with "Invalid key"
    And the provider of "lead" fails with "Invalid key"
    And the root is given a report from "lead" saying "failed"
    When the user writes "/agents continue lead"
    Then the conversation sent for "lead > x" says "Invalid key…Carry on"
    And "lead > y" is calling its model
    When these agents answer at the same moment: "lead > x", "lead > y"
    And "lead" ends its turn
    And "lead" answers "All done."
    Then the root is given a report from "lead" saying "completed…All done."

  @KEEP05 @KEEP05.4 @KEEP05.6 @real
  Scenario: No command is run again, and it works under pi -p
    Given the user runs pi with "-p" and a prompt
    And the root has delegated to "a"
    And "a" runs "echo Ran >> log; sleep 600"
    And Pi is sent SIGTERM
    And Pi exits with status 143
    When the user runs pi with "-p" and the prompt "/agents continue"
    Then the conversation sent for "a" says "Nothing was run again"
    When "a" answers "Done."
    And the root answers "All finished."
    Then Pi exits with status 0
    And the output says "All finished."
    And the file "/work/app/log" says "Ran" once

  @KEEP05 @KEEP05.3
  Scenario: A report is handed over after its notice too, and once however often the user asks
    Given the root has delegated to "a"
    And the root is busy
    And "a" answers "Never delivered."
    And Pi is killed
    And the user resumes the session
    And the user writes "Any news?"
    And the root is busy
    When the user writes "/agents continue"
    And the user writes "/agents continue a"
    And the root's model answers by itself again
    And the user writes "/agents continue"
    Then the root has 1 report from "a"

  @KEEP05 @KEEP05.3
  Scenario: A report that a call is about to return is not handed over as well
    Given the user sets toolset to "full"
    And the root makes these calls in one turn:
      | subagent | {"name": "a", "prompt": "Go.", "wait": true} |
      | subagent | {"name": "b", "prompt": "Go.", "wait": true} |
    And "a" answers "From a."
    When the user writes "/agents continue"
    And "b" answers "From b."
    Then the root has no report from "a"

  @KEEP05 @KEEP05.4
  Scenario: A task that its model never saw is given again, whole
    Given input is paused
    And the root delegates "First line.\nSecond line." to "a"
    And Pi is killed
    And input resumes
    And the user resumes the session
    When the user writes "/agents continue"
    Then the conversation sent for "a" is:
      """
      You are the subagent "a".

      First line.
      Second line.
      """

  @KEEP05 @KEEP05.4
  Scenario: A steer that it never read, and the call's time limit, go on with the task
    Given the user sets toolset to "full"
    And the root delegates "Go." to "a" with timeout_ms 5000
    And the user writes "@a Use tabs."
    And the user quits
    And the user resumes the session
    When the user writes "/agents continue"
    Then the conversation sent for "a" says "Use tabs."
    When 5 seconds pass
    Then the root is given a report from "a" saying "time limit of 5000 ms…The user wrote to it during this task"

  @KEEP05 @KEEP05.1
  Scenario: A child that its lead was waiting for inside a call is continued too
    Given the user sets toolset to "full"
    And the root has delegated to "lead" as "lead"
    And "lead" delegates "Go." to "x" and waits
    And the user quits
    And the call fails with ABORTED
    And the user resumes the session
    When the user writes "/agents continue"
    Then "lead > x" is calling its model

  @KEEP05 @KEEP05.1
  Scenario: What somebody stopped goes on only by name
    Given the root has delegated to "a"
    And the user writes "/agents stop a"
    When the user writes "/agents continue all"
    Then "a" is not calling its model
    When the user writes "/agents continue a"
    Then "a" is calling its model

  @KEEP05 @KEEP05.1
  Scenario: What cannot start is named, to the user and to its lead
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And the user sets max_live_agents to 1
    And the user resumes the session
    When the user writes "/agents continue"
    Then what the user was told says "Continuing lead.…lead > x could not be continued: All 1 slots"
    And the conversation sent for "lead" says 'could not be continued, and will not report: "x"'

  @KEEP05 @KEEP05.1
  Scenario: An agent that is named continue can still be opened
    Given the root has an idle agent "continue"
    When the user writes "/agents continue"
    Then what the user was told says "continue (general): done"

  @KEEP05 @KEEP05.6 @real @extra
  Scenario: pi -p with nothing but a command exits cleanly on a session that has agents
    Given the user runs pi with "-p" and a prompt
    And the root answers "Hello."
    And Pi exits with status 0
    When the user runs pi with "-p" and the prompt "/agents roles"
    Then Pi exits with status 0

  @KEEP05 @KEEP05.3
  Scenario: A task that reported is not run again, although a full disk kept its ending out of the history
    Given the root has delegated to "a"
    And the disk is full
    And "a" answers "Done."
    And the root answers "Good."
    And the disk works again
    When the user writes "/agents continue"
    Then what the user was told says "There is nothing to continue"

  @KEEP05 @KEEP05.1 @FAN02 @FAN02.3
  Scenario: The oldest agents get the slots, however long a history takes to read
    Given the user sets toolset to "full" and max_live_agents to 2
    And the root has delegated to "a"
    And the root has delegated to "b"
    And the root delegates to "c"
    And the call succeeds
    And the user quits
    And the user resumes the session
    And reading is paused for "a"
    When the user writes "/agents continue"
    And reading resumes for "a"
    Then "a" is calling its model
    And "b" is calling its model
    And "c" is not calling its model

  @KEEP05 @KEEP05.1
  Scenario: A lead that has to queue is continued, and its children go on when it starts
    Given the root has delegated to "first" and "second"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And the user sets toolset to "full" and max_live_agents to 2
    And the user resumes the session
    When the user writes "/agents continue"
    Then what the user was told says "Continuing first, second, lead."
    And "lead > x" has made 1 model call
    When "first" answers "Done."
    And "second" answers "Done."
    Then "lead > x" is calling its model
    And the conversation sent for "lead" says 'will report by themselves: "x".'

  @KEEP05 @KEEP05.1
  Scenario: A lead is told which of its own children go on, and whose reports follow
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "heard"
    And "lead > heard" answers "Read in time."
    And "lead" ends its turn
    And "lead" has delegated to "x" as "lead"
    And "lead > x" has delegated to "deep"
    And "lead" has delegated to "y" and "late"
    And "lead > late" answers "Never read."
    And Pi is killed and the user resumes the session
    When the user writes "/agents continue"
    Then the conversation sent for "lead" says:
      | Your task was cut off ("Pi was killed."). Carry on from where you were.        |
      | may have done part of its work, so check before you repeat it.                 |
      | These subagents of yours carry on too, and will report by themselves: "x", "y". |
      | These subagents of yours had ended, and their reports follow: "late".          |

  @KEEP05 @KEEP05.3
  Scenario: A continued lead gets the report that it never read, and not again the one that it did
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "heard"
    And "lead > heard" answers "Read in time."
    And "lead" ends its turn
    And "lead" has delegated to "late"
    And "lead > late" answers "Never read."
    And Pi is killed and the user resumes the session
    When the user writes "/agents continue"
    And "lead" ends its turn
    Then "lead" has 1 report from "late"
    And "lead" has 1 report from "heard"

  @KEEP05 @KEEP05.1
  Scenario: A child that its lead knew to be interrupted, and left, stays as it is
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And the user resumes the session
    And the root has asked "lead" "Go on without x."
    And the user quits
    And the user resumes the session
    When the user writes "/agents continue"
    Then "lead" is calling its model
    And "lead > x" is not calling its model

  @KEEP05 @KEEP05.1
  Scenario: A task that came to its end is not run again, even by name
    Given the root has an idle agent "a"
    When the user writes "/agents continue a"
    Then what the user was told says "There is nothing to continue"
    And "a" is not calling its model

  @KEEP05 @KEEP05.1 @KEEP05.3
  Scenario: Two commands at once continue a task once, and hand over a report once
    Given the root has delegated to "a" and "b"
    And the root is busy
    And "b" answers "Never delivered."
    And Pi is killed and the user resumes the session
    And reading is paused
    When the user writes "/agents continue"
    And the user writes "/agents continue"
    And reading resumes
    Then what the user was told says "Continuing a." once
    And what the user was told does not say "could not be continued"
    And what the user was told says "Handed over the report of b." once
    And the root has 1 report from "b"

  @KEEP05 @KEEP05.3
  Scenario: Reports that are handed over together wake the root once
    Given the root has delegated to "a"
    And the root has delegated to "b"
    And the root is busy
    And these agents answer at the same moment: "a", "b"
    And Pi is killed
    And the user resumes the session
    And reading is paused for "b"
    When the user writes "/agents continue"
    Then the root has no report from "a"
    When reading resumes for "b"
    Then the root has 1 report from "a"
    And the root has 1 report from "b"

  @KEEP05 @KEEP05.2 @KEEP05.3
  Scenario: A failure that was never reported is continued, and only the continuation reports
    Given the root has delegated to "a"
    And the root is busy
    And the provider of "a" fails with "Usage limit reached"
    And Pi is killed
    And the user resumes the session
    When the user writes "/agents continue"
    Then the root has no report from "a"
    When "a" answers "Done."
    Then the root has 1 report from "a"

  @KEEP05 @KEEP05.2
  Scenario: A hand-over does not run again a child whose failure its lead has read
    Given the user sets on_quit to "detach"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the provider of "lead > x" fails with "Usage limit reached"
    And "lead" ends its turn
    When the user quits
    Then "lead" is calling its model
    And "lead > x" is not calling its model

  @KEEP05 @KEEP05.3
  Scenario: Naming a lead's child does not hand its report to the root
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead > x" answers "For the lead."
    And Pi is killed
    And the user resumes the session
    When the user writes "/agents continue lead > x"
    Then what the user was told says "There is nothing to continue"

  @KEEP05 @KEEP05.1 @REL07
  Scenario: A stop is respected although an earlier version did not record who asked for it
    Given the root has delegated to "a"
    And the root has delegated to "b"
    And the user writes "/agents stop a"
    And the user quits
    And the history of "a" is edited from '"stoppedBy":' to '"unknown":'
    And the history of "b" is edited from '"stoppedBy":' to '"unknown":'
    And the user resumes the session
    When the user writes "/agents continue"
    Then "a" is not calling its model
    And "b" is calling its model

  @KEEP05 @KEEP05.1
  Scenario: An agent whose history cannot be read is named, and the others go on
    Given the root has delegated to "a"
    And the root has delegated to "b"
    And the user quits
    And the user resumes the session
    And the history of "a" is deleted
    When the user writes "/agents continue"
    Then what the user was told says "Continuing b.…a could not be continued: …history"
    And "b" is calling its model
