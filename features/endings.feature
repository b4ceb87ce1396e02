Feature: No ending is lost
  An agent's history records how each task ended. If the report is not in its parent's conversation, the parent's next
  request says so, once, and the user is told. Nothing is resent or rerun.

  Background:
    Given the probe extension is installed
    And the user has the role "lead" with "allowSubagents: true"

  @END01 @END01.1 @fake @real @extra
  Scenario Outline: Outcome, error and cost are the same afterwards
    Given the root has an idle agent "fine"
    And the root has delegated to "a"
    And "a" calls work
    And the provider of "a" fails with status 429 and "Rate limit reached"
    When <first>
    And <second>
    And the user writes "/agents"
    Then what the user was told says "Agents: 1 done · 1 failed · $0.02\nfine (general): done, $0.01\na (general): failed: …Rate limit reached…, $0.01"
    And the children add 2 cents to Pi's totals, if this Pi can record that

    Examples:
      | first                     | second                       |
      | the user writes "/reload" | the user writes "/reload"    |
      | the user quits            | the user resumes the session |
      | Pi is killed              | the user resumes the session |

  @END01 @END01.1 @fake @real @process
  Scenario: The ending is in the history, and outside the model's context
    Given the root delegates "Count the tests.\nAll of them." to "a"
    And "a" answers "42"
    When the root has asked "a" "Again."
    Then the history of "a" says '"customType":"subagent-task-ended","data":{"number":1,"firstLine":"Count the tests.",…"cost":0.01},"ending":{"outcome":"completed","elapsedMs":'
    And the conversation sent for "a" is:
      """
      You are the subagent "a".

      Count the tests.
      All of them.
      42
      Again.
      """

  @END01 @END01.2 @fake @real @extra
  Scenario: The cost of tasks that a crash cut off counts once, at any depth
    Given the root has an idle agent "lead" as "lead"
    And the root has asked "lead" "Again."
    And "lead" has delegated to "x"
    And "lead > x" calls work
    And "lead > x" calls work
    When Pi is killed and the user resumes the session
    Then the children add 4 cents to Pi's totals, if this Pi can record that
    When the user quits and resumes the session
    And the user writes "Where were we?"
    And the user writes "/agents"
    Then the children add 4 cents to Pi's totals, if this Pi can record that
    And what the user was told says "lead (lead): interrupted, $0.02…x (general): interrupted, $0.02"

  @END01 @END01.2
  Scenario: A window does not count again what another window has counted
    Given the user writes "Hello."
    And the user opens the same session in a second window
    And the root has an idle agent "a"
    When the user turns to the first window
    And the user writes "Hello again."
    Then the children add 1 cents to Pi's totals, if this Pi can record that

  @END01 @END01.3 @fake @real @REL07
  Scenario: A history from before endings were recorded claims no success, and its cost is not counted again
    When the user resumes the session that test/fixtures/format-1 holds
    And the user writes "/agents"
    Then what the user was told says "Agents: 2 interrupted · 1 idle\nmapper (explore): idle\n"
    And the history of the root does not say "task 0"
    When the user writes "Where were we?"
    And the user writes "And now?"
    Then the conversation sent for the root says '- "lead": its task was interrupted' once

  @END02 @END02.1 @fake @real @process @extra
  Scenario: A report that a kill kept from the root is named to the user and the model, with no model call
    Given the root has an idle agent "heard"
    And the root has delegated to "a"
    And the root is busy
    And "a" answers "Found it."
    When Pi is killed and the user resumes the session
    Then what the user was told says "Ended, but the report never arrived: a."
    And the root has made 6 model calls
    When the user writes "Any news?"
    Then the conversation sent for the root says 'Any news?\n[Subagent notice…never reached you…\n- "a": its task "Do the job." ended as completed. Its conversation: `/home/user/.pi/agent/subagents/histories/'
    And the conversation sent for the root does not say "Found it."
    And the conversation sent for the root does not say '- "heard"'
    And what the user was told says "never arrived" once
    And "a" has made 1 model call

  @END02 @END02.1 @fake @real @process @extra
  Scenario: A missing report is not named again after another restart
    Given the root has delegated to "a"
    And the root is busy
    And "a" answers "Found it."
    And Pi is killed and the user resumes the session
    And the user writes "Any news?"
    And the conversation sent for the root says "never reached you"
    When the user quits and resumes the session
    And the user writes "And now?"
    Then the conversation sent for the root says "never reached you" once
    And what the user was told is empty

  @END02 @END02.1
  Scenario: Each of an agent's lost reports is named, and one that a later report overtook too
    Given the root has delegated to "a"
    And the root is busy
    And the provider of "a" fails with "Out of credit"
    And the user writes "@a Try again."
    And "a" answers "Second."
    And Pi is killed
    And the user resumes the session
    When the user writes "@a Once more."
    And "a" answers "Third."
    Then the conversation sent for the root says 'Third.…its task "Do the job." ended as failed ("Out of credit")…its task "Try again." ended as completed'
    And the conversation sent for the root does not say 'its task "Once more."'

  @END02 @END02.1 @fake @real @extra
  Scenario: A report that a call was about to return is named, and one that it did return is not
    Given the user sets toolset to "full"
    And the root delegates "Go." to "returned" and waits
    And "returned" answers "Done."
    And the root makes these calls in one turn:
      | subagent | {"name": "quick", "prompt": "Go.", "wait": true} |
      | subagent | {"name": "slow", "prompt": "Go.", "wait": true}  |
    And "quick" answers "Done."
    When Pi is killed
    And the user resumes the session
    Then what the user was told says "Interrupted, with no report: slow. Ended, but the report never arrived: quick."

  @END02 @END02.1 @real @extra
  Scenario: A report that went to a script has arrived only if the script came to its end
    Given the user sets toolset to "full"
    And Pi's settings include defaultTools listing "codemode"
    And the root calls codemode with code "await tools.subagent({ name: 'whole', prompt: 'Go.', wait: true })"
    And "whole" answers "Done."
    And work is paused
    And the root calls codemode with code "await tools.subagent({ name: 'cut', prompt: 'Go.', wait: true }); await tools.work({})"
    And "cut" answers "Done."
    When Pi is killed
    And the user resumes the session
    Then what the user was told says "Ended, but the report never arrived: cut."

  @END02 @END02.1 @real
  Scenario: A report that went to a script which then failed is named in the same sitting
    Given the user sets toolset to "full"
    And Pi's settings include defaultTools listing "codemode"
    And the root calls codemode with code "await tools.subagent({ name: 'a', prompt: 'Go.', wait: true }); throw new Error('Oops')"
    And "a" answers "Done."
    When the user writes "What did it find?"
    Then the conversation sent for the root says '- "a": its task "Go." ended as completed'

  @END02 @END02.1
  Scenario: An agent that is stuck at a reload hides no other's interruption, and is not itself taken for interrupted
    Given the user sets on_reload to "stop"
    And the root has delegated to "a"
    And input is paused
    And the root delegates to "stuck"
    When the user writes "/reload"
    And 8 seconds pass
    Then what the user was told says "Interrupted, with no report: a."

  @END02 @END02.1
  Scenario: A report that is still in the mailbox is not called lost
    Given the root has 2 running agents
    And closing is paused for "agent-2"
    And these agents answer at the same moment: "agent-1", "agent-2"
    When the user writes "Any news?"
    And 0.1 seconds pass
    Then the root is given a report from "agent-1"
    And the conversation sent for the root does not say "never reached you"

  @END02 @END02.1
  Scenario: A window hears of the tasks of another only once that one is dead or done
    Given the root has delegated to "a"
    And the user opens the same session in a second window
    And the user writes "Hello."
    And the conversation sent for the root does not say "never reached you"
    When the user turns to the first window
    And Pi is killed
    And the user turns to the second window
    And the user writes "Any news?"
    Then the conversation sent for the root says '- "a": its task "Do the job." was interrupted'
    And what the user was told says "Interrupted, with no report: a."

  @END02 @END02.1
  Scenario: Neither a side chat nor a task that was refused owes a report
    Given the root has an idle agent "a"
    And the root has delegated to "b"
    And the user writes "/agents stop b"
    And opening fails with "No such luck"
    And the root asks "b" "Refused."
    And the call fails with SUBAGENT_START_FAILED
    And the user says "Between us." in the window of "a"
    When Pi is killed
    And the user resumes the session
    And the user writes "Hello."
    And the user writes "/agents"
    Then the conversation sent for the root does not say "never reached you"
    And what the user was told is:
      """
      Agents: 2 stopped · $0.01
      a (general): stopped, $0.01
      b (general): stopped
      By model: scripted/large $0.01
      """

  @END02 @END02.2 @fake @real @process
  Scenario Outline: A lead that ends in mid-step keeps the report that was waiting for it
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "leaf"
    And "lead > leaf" answers "Found it."
    When <it ends>
    And <next>
    And the root has asked "lead" "Carry on."
    Then "lead" is given a report from "leaf" saying "Found it."
    And the conversation sent for "lead" says "Found it.…Carry on."
    And the conversation sent for "lead" does not say "never reached you"
    And "lead > leaf" has made 1 model call

    Examples:
      | it ends        | next                         |
      | the user quits | the user resumes the session |

    @extra
    Examples:
      | it ends                                             | next                  |
      | "lead" replies {"error": "Internal", "status": 500} | the user writes "Hm." |
      | the user writes "/agents stop lead"                 | the user writes "Hm." |

  @END02 @END02.3 @fake @real @process @extra
  Scenario: A lead is told once of a report that a kill took, and of a child that was cut off
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "leaf"
    And "lead" has delegated to "slow"
    And "lead > leaf" answers "Found it."
    And Pi is killed
    And the user resumes the session
    When the root has asked "lead" "Carry on."
    Then the conversation sent for "lead" says '- "leaf": its task "Do the job." ended as completed…- "slow": its task "Do the job." was interrupted…Carry on.'
    And what the user was told says "Ended, but the report never arrived: lead > leaf."
    When "lead" answers "Noted."
    And the root has asked "lead" "Again."
    Then the conversation sent for "lead" says "never reached you" once

  @END02 @END02.3 @fake @real
  Scenario: A lead that failed is told of the children that went with it
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the provider of "lead" fails with "Out of credit"
    And the root is given a report from "lead" saying 'still at work ended with it, and can be asked again: "x".'
    When the root has asked "lead" "Try again."
    Then the conversation sent for "lead" says '- "x": its task "Do the job." was interrupted ("Its parent ended first.")…Try again.'
    And what the user was told says "Interrupted, with no report: lead > x."
    And "lead" has no report from "x"

  @END02 @END02.4 @real
  Scenario: A report that is waiting when the open session is resumed is seen once
    Given the root has delegated to "a"
    And the root is busy
    And "a" answers "Found it."
    When the user switches to the session that is open
    And the user writes "Any news?"
    Then the conversation sent for the root says "Found it." once
    And the conversation sent for the root does not say "never reached you"
    When the user quits
    And the user resumes the session
    And the user writes "And now?"
    Then the conversation sent for the root says "Found it." once

  @END06 @END06.1 @fake @real @extra
  Scenario: A compaction in mid-turn is not Esc
    Given Pi's settings include compaction.keepRecentTokens 1
    And the root has delegated to "a"
    And the root is busy
    When the user starts a compaction
    And the compaction ends
    And 0.05 seconds pass
    And "a" answers "Found it."
    Then the root is given a report from "a" saying "Found it."
    And what the user was told is empty

  @END06 @END06.1 @real
  Scenario: A report that was waiting for the turn that a compaction cut off wakes the root afterwards
    Given Pi's settings include compaction.keepRecentTokens 1
    And the root has delegated to "a"
    And the root is busy
    And "a" answers "Found it."
    When the user starts a compaction
    And the compaction ends
    Then the root is given a report from "a" saying "Found it."
    And reports have cost the root 1 model call

  @END06 @END06.1 @fake @real @extra
  Scenario: If the compaction cut off the answer to a report, the root takes that turn again
    Given Pi's settings include compaction.keepRecentTokens 1
    And the root has delegated to "a"
    And the root is busy
    And "a" answers "Found it."
    And the root answers "Let me see."
    When the user starts a compaction
    And the compaction ends
    And 0.05 seconds pass
    Then the conversation sent for the root says "A compaction cut off your answer"
    And the root has 1 report from "a"

  @MB02 @MB02.1
  Scenario: A compaction some time after Esc does not undo it
    Given the root has 2 running agents
    And the root is busy
    And the user presses Esc
    And 5 seconds pass
    When the user starts a compaction
    And "agent-1" answers "During."
    Then the root has no report from "agent-1"
    When the compaction ends
    And "agent-2" answers "After."
    And 0.05 seconds pass
    Then a report from "agent-1" is recorded and shown in the root's conversation
    And reports have cost the root 0 model calls

  @END07 @END07.2 @fake @real @process
  Scenario: A lead that asked its parent gets the answer while it waits for its children
    Given the user sets toolset to "full"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" sends its parent "Tabs or spaces?"
    And "lead" ends its turn
    When the root steers "lead" with "Tabs."
    Then the result's details include ok true and status "steered"
    And the conversation sent for "lead" says "Waiting for my subagents.\nTabs."
    When "lead" ends its turn
    And "lead > x" answers "Done."
    And "lead" answers "With tabs."
    Then the root is given a report from "lead" saying "completed…With tabs."
    And the root has 1 report from "lead"

  @END07 @END07.2 @fake @real @extra
  Scenario Outline: An answer that comes as the agent's run settles is read, or quoted as unread
    Given the user sets toolset to "full"
    And the user has the role "brief" with "maxTurns: <turns>"
    And the root has delegated to "a" as "brief"
    And "a" sends its parent "Tabs or spaces?"
    And settling is paused
    And "a" answers "I cannot go on."
    When the root steers "a" with "Tabs."
    And settling resumes
    Then <result>

    Examples:
      | turns | result                                                                          |
      | 3     | the conversation sent for "a" says "I cannot go on.\nTabs."                     |
      | 2     | the root is given a report from "a" saying 'It never read this steer: "Tabs."'  |

  @END07 @END07.3 @fake @real
  Scenario: A report says what the user typed to the agent, and not what its parent did
    Given the root has delegated to "a"
    When the user writes "@a Skip the slow tests."
    And the root steers "a" with "And the flaky ones."
    And "a" answers "Skipping."
    And "a" answers "Skipping those too."
    And "a" answers "The rest pass."
    Then the root is given a report from "a" saying 'Note: The user wrote to it during this task: "Skip the slow tests."'
    And the report does not say "flaky"

  @END10
  Scenario Outline: A throw after the task was accepted frees the slot, and is reported
    Given the user sets max_live_agents to 1 and isolation to "worktree"
    And input is paused
    And the root delegates to "a"
    And <step> fails with "Boom"
    When input resumes
    And "a" answers "Done."
    Then the root is given a report from "a" saying "<words>"
    And the lock is free
    And the root has asked "a" "Again."

    Examples:
      | step       | words                                    |
      | settling   | failed…Boom                              |
      | closing    | Done.…Closing its session failed: Boom   |
      | committing | Done.…Closing its worktree failed: Boom  |
      | saving     | Done.…Saving its state failed: …Boom     |
      | a listener | completed…Done.                          |

  @END10
  Scenario: A run that throws ends the agent's children too
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And settling fails with "Boom"
    When "lead" ends its turn
    Then the root is given a report from "lead" saying "failed…Boom…0 of 8"
    And "lead > x" is not calling its model

  @END10
  Scenario: A listener that throws at the start does not cost the task
    Given a listener fails with "Boom"
    And the root has delegated to "a"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "completed…Done."

  @END10
  Scenario: A rollback goes on past a step that throws
    Given opening is paused
    And the root delegates to "a"
    And closing fails with "Boom"
    And the disk refuses to save an agent as running
    When opening resumes
    Then the call fails with STORE_ERROR
    And the store holds 0 histories
    And the lock is free

  @END10
  Scenario: An ending that cannot be recorded is still reported
    Given the root has delegated to "a"
    And the disk is full
    When "a" answers "Done."
    Then the root is given a report from "a" saying "Complete conversation…Done.…Recording its ending failed: …ENOSPC"
