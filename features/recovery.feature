Feature: Shutdown and recovery
  After a quit or a crash the agents are still there to ask. Nothing runs again by itself.

  Background:
    Given the user has the role "lead" with "allowSubagents: true"

  @R01 @R01.1 @R01.2 @R01.3 @S05 @S05.1 @S05.2 @fake @real
  Scenario Outline: A resumed root has its whole tree, with running agents now interrupted, and nothing runs again
    Given the root has an idle agent "done"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When <ending>
    And the user resumes the session
    And the root has asked "done" "Again."
    Then the result says "- done (role: general): running\n- lead (role: lead): interrupted"
    And the store has "lead > x" as interrupted
    And "lead" has made 2 model calls
    And "lead > x" has made 1 model call
    And the root has 1 report from "done"
    And the root has no report from "lead"

    Examples:
      | ending         |
      | the user quits |
      | Pi is killed   |

  @S05 @S05.1 @fake @real @extra
  Scenario Outline: After a resume, an interrupted lead and its child can be asked
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When <ending>
    And the user resumes the session
    And the root has asked "lead" "Carry on."
    And "lead" has asked "x" "You too."
    Then the conversation sent for "lead > x" says "Do the job.…You too."

    Examples:
      | ending         |
      | the user quits |
      | Pi is killed   |

  @R01 @R01.3
  @R02 @R02.1 @R02.2 @R02.3
  Scenario: A crash between saving and delivery leaves the answer in the history, and no second report
    Given the root has an idle agent "early"
    And the root has delegated to "a"
    And the root is busy
    And "a" answers "Undelivered."
    And the store has "a" as idle
    When Pi is killed
    And the user resumes the session
    Then "a" has had 1 session on one history, and holds 0 now
    When the root has asked "a" "Say it again."
    Then the conversation sent for "a" says "Undelivered."
    And the conversation sent for the root does not say "Undelivered."
    And the conversation sent for the root says "The first answer." once
    And "early" has had 1 session on one history, and holds 0 now

  @F04 @F04.4
  Scenario: An agent that was still opening at the crash has no task
    Given opening is paused
    And the root delegates to "a"
    And the store has "a" as opening
    When Pi is killed
    And opening resumes
    And the user resumes the session
    And the root has delegated to "b"
    Then the result says "- a (role: general): done"
    And "a" has made 0 model calls

  @R03 @R03.1 @R03.2 @C02 @C02.2 @S17 @S17.2
  Scenario Outline: A damaged tree is an error that names the file, and nothing is rewritten
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And Pi is killed
    And the file of <owner> is <damage>
    When the user resumes the session
    And the root delegates to "new"
    Then the call fails with STORE_ERROR saying "<cause>…restore it from a backup"
    And the error names that file, which is left as it was
    And the lock is free

    Examples:
      | owner    | damage                     | cause                      |
      | the root | given another root         | belongs to another session |
      | the root | given another owner        | belongs to another session |
      | "lead"   | given another parent       | belongs to another session |
      | "lead"   | given a child twice        | repeats the session id     |
      | "lead"   | given its root as a child  | cycle                      |
      | "lead"   | deleted                    | is missing                 |
      | the root | emptied                    | not valid JSON             |
      | the root | given a later format       | format 1                   |
      | the root | given a child with no role | damaged entry              |

  @R03 @R03.3
  Scenario: A root file that is missing from the start is an empty tree
    Given the root has an idle agent "a"
    And the user quits
    And the file of the root is deleted
    When the user resumes the session
    And the root has delegated to "b"
    Then the result says "Your subagents: 1, 1 running"

  @S06 @real @extra
  Scenario Outline: Another root cannot reach the old children
    Given the root has an idle agent "a"
    And the user writes "A point to fork from."
    When the user <leaves>
    And the root asks "a" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND

    Examples:
      | leaves               |
      | starts a new session |
      | forks the session    |
      | clones the session   |

  @S06 @real
  Scenario: A copy of the root's file has the same session id, and still owns no children
    Given the root has an idle agent "a"
    And the user runs "cp /home/user/.pi/agent/sessions/*/*.jsonl /work/copy.jsonl"
    When the user opens "pi --session /work/copy.jsonl" in a second window
    And the root asks "a" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND

  @S10 @S10.1
  Scenario: Shutdown refuses new work, happens once, and releases the lock last
    Given the root has delegated to "a"
    And closing is paused
    When the user starts to quit
    And the user starts to quit
    Then "a" has had its shutdown 1 time
    And the lock is held
    When the root delegates to "b"
    Then the call fails with ROOT_CLOSING
    When closing resumes
    Then Pi has ended
    And the store has "a" as interrupted
    And the lock is free

  @S10 @S10.3
  Scenario: An agent that will not stop delays quitting only so long, and is not taken for stopped
    Given input is paused
    And the root delegates to "a"
    When the user starts to quit
    And 7.9 seconds pass
    Then Pi has not ended
    When 0.1 seconds pass
    Then Pi has ended
    But the store has "a" as running
    And the lock is held

  @S10 @S10.4
  Scenario: A clean-up that fails is noted, and the rest of it still happens
    Given the root has delegated to "a"
    And closing fails with "Socket stuck"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "Done.…Closing its session failed: Socket stuck"
    And the store has "a" as idle
    And the lock is free

  @S11 @real
  Scenario: Repeated creates and asks leave nothing behind
    Given Pi's memory is watched
    And the root has 2 idle agents, each asked twice
    And Pi's listeners and timers are counted
    When the root has 10 more idle agents, each asked twice
    Then Pi holds none of the 24 sessions, and no more listeners or timers
