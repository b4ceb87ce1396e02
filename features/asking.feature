Feature: Asking and steering
  An idle agent takes a follow-up with its own history. A running one can be steered. Nothing is ever queued.

  @E01 @E01.1 @STR01 @S01 @S01.1 @S01.2 @S02
  Scenario: An ask opens the same history in a new session
    Given the root has an idle agent "a" as "explore"
    Then "a" has had 1 session on one history, and holds 0 now
    And the stored record of "a" includes state "idle" and roleSnapshot.id "explore"
    When the root asks "a" "And the second?"
    Then the result's details include status "submitted" and agent_type "explore"
    And "a" has had 2 sessions on one history, and holds 1 now
    And the conversation sent for "a" says "Do the job.…The first answer.…And the second?"

  @A08 @A08.1 @A08.2 @fake @real
  Scenario: A child sees its own conversation, and none of its parent's
    Given the user writes "The password is swordfish."
    And the root has an idle agent "a"
    And the root has asked "a" "And the second?"
    Then the conversation sent for "a" is:
      """
      You are the subagent "a".

      Do the job.
      The first answer.
      And the second?
      """

  @L01 @L01.1 @L01.2 @fake @real @extra
  Scenario: Of two simultaneous asks one is accepted, and the other leaves no trace
    Given the root has an idle agent "a"
    When the root makes these calls in one turn:
      | ask_subagent | {"name": "a", "prompt": "Winner."} |
      | ask_subagent | {"name": "a", "prompt": "Loser."}  |
    Then the calls end with success, SUBAGENT_BUSY
    When "a" answers "Second answer."
    Then the root is given a report from "a" saying "Second answer."
    And "a" has made 2 model calls
    And no file under "/home/user/.pi/agent/subagents" contains "Loser."

  @E06 @E06.1 @E06.2 @L02 @L02.1 @L02.3 @STR06
  Scenario: An opening agent is busy and not steerable
    Given the root has an idle agent "a"
    When the root makes these calls in one turn:
      | ask_subagent | {"name": "a", "prompt": "Go."}                     |
      | ask_subagent | {"name": "a", "prompt": "Again."}                  |
      | ask_subagent | {"name": "a", "prompt": "Left.", "isSteer": true}  |
    Then the calls end with success, SUBAGENT_BUSY, SUBAGENT_NOT_STEERABLE
    And the result says "is opening"
    And the result does not say "without isSteer"
    And no steer has reached the SDK

  @E06.2
  @E06 @E06.1 @E06.3 @L02 @L02.1 @L02.3 @STR06
  Scenario: A closing agent is busy and not steerable
    Given the root has delegated to "a"
    And closing is paused
    When "a" answers "Done."
    And the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying "is closing"
    When the root steers "a" with "Left."
    Then the call fails with SUBAGENT_NOT_STEERABLE saying "is closing"
    And no steer has reached the SDK
    And the result does not say "without isSteer"
    When closing resumes
    Then the root is given a report from "a" saying "completed…Done."

  @L02 @L02.1
  Scenario: An agent that waits for a dialog is busy
    Given the root has delegated to "a"
    And "a" calls ui with method "confirm" and args listing "Sure?", ""
    When the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying "waiting for the user"

  @L02 @L02.2 @real @extra
  Scenario: An agent that waits to retry is busy, and says so
    Given Pi's settings include retry.enabled true, retry.baseDelayMs 50000 and retry.provider.maxRetries 0
    And the root has delegated to "a"
    When the provider of "a" fails with status 502 and "Bad gateway"
    And the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying "retrying, attempt 1 of"

  @L02 @L02.2 @real
  Scenario: An agent that is being compacted is busy, and says so
    Given the scripted provider offers "large" and "small" with contextWindow 17000
    And Pi's settings include compaction.keepRecentTokens 1
    And the user has the role "forgetful" with "model: scripted/small"
    And the root has delegated to "a" as "forgetful"
    When "a" answers "That filled my context."
    And the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying "compacting"

  @E01 @E01.2 @STR02 @STR03 @STR05 @STR05.1
  Scenario: A steer joins the running Execution, and makes no report of its own
    Given the root has delegated to "a"
    When the root steers "a" with "Only the API."
    Then the result's details include ok true, status "steered" and delegation_status.liveAgents 1
    When "a" answers "Looking at everything."
    Then the conversation sent for "a" says "Only the API."
    When "a" answers "The API is fine."
    Then the root is given a report from "a" saying "The API is fine."
    And the root has 1 report from "a"
    And "a" has had 1 session on one history, and holds 0 now

  @STR05 @STR05.2 @fake @real @extra
  Scenario: A steer that was never read is quoted in the report
    Given the root has delegated to "a"
    When the root steers "a" with "Only the API."
    Then the call succeeds
    When the user writes "/agents stop a"
    Then the root is given a report from "a" saying 'never read this steer: "Only the API."'

  @E06 @E06.1 @STR02 @fake @real @extra
  Scenario: A steer is refused until the run streams
    Given the probe extension is installed
    And input is paused
    When the root delegates to "a"
    And the root steers "a" with "Left."
    Then the call fails with SUBAGENT_NOT_STEERABLE saying "not streaming"
    When input resumes
    And "a" answers "Done."
    Then the root is given a report from "a"
    And the conversation sent for "a" does not say "Left."

  @E06 @E06.4 @fake @real
  Scenario: A steer is refused once the run has settled
    Given the probe extension is installed
    And the root has delegated to "a"
    And settling is paused
    When "a" answers "Done."
    And the root steers "a" with "Left."
    Then the call fails with SUBAGENT_NOT_STEERABLE saying "not streaming"
    When settling resumes
    Then the root is given a report from "a" saying "completed…Done."

  @E06 @E06.1 @E06.2 @E06.3 @STR06
  Scenario: Only for an idle or interrupted agent does the refusal suggest a plain ask
    Given the root has an idle agent "a"
    And the root has delegated to "b"
    And the user quits
    And the user resumes the session
    When the root steers "a" with "Left."
    Then the call fails with SUBAGENT_NOT_STEERABLE saying "is idle. Call ask_subagent without isSteer"
    When the root steers "b" with "Left."
    Then the call fails with SUBAGENT_NOT_STEERABLE saying "is interrupted. Call ask_subagent without isSteer"
    And no steer has reached the SDK
    And the store has "b" as interrupted

  @E06 @E06.1 @E06.3 @L12 @L12.1 @L12.2 @STR06
  Scenario: A waiting parent is not steerable, and the refusal says what it waits for
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" has delegated to "y"
    And "lead" ends its turn
    When the root steers "lead" with "Left."
    Then the call fails with SUBAGENT_NOT_STEERABLE saying "is waiting for its children. Wait"
    And the result does not say "without isSteer"
    When closing is paused for "lead > y"
    And these agents answer at the same moment: "lead > x", "lead > y"
    And the root steers "lead" with "Left."
    Then the call fails with SUBAGENT_NOT_STEERABLE saying "waiting for its children and for their reports"
    When the root asks "lead" "More."
    Then the call fails with SUBAGENT_BUSY saying "their reports to be read"
    And no steer has reached the SDK

  @STR04 @STR04.1 @STR04.2 @real
  Scenario: A steer expands templates and skills, and cannot run a command
    Given the file "/home/user/.pi/agent/prompts/focus.md" holds "Focus on $1 from now on."
    And the file "/home/user/.pi/agent/skills/tidy/SKILL.md" holds "---\nname: tidy\ndescription: Tidies\n---\nSweep the floor."
    And the user has the extension "boom.ts":
      """
      export default (pi) => pi.registerCommand("boom", { handler: () => pi.exec("touch", ["/work/app/boom"]) });
      """
    And the root has delegated to "a"
    When the root steers "a" with "/boom"
    Then the call fails with STEER_NOT_QUEUED saying "/boom"
    When the root steers "a" with "/focus parsing"
    Then the call succeeds
    When "a" answers "On it."
    Then the conversation sent for "a" says "Focus on parsing from now on."
    When the root steers "a" with "/skill:tidy"
    Then the call succeeds
    When "a" answers "On it."
    Then the conversation sent for "a" says "Sweep the floor."
    And "/work/app/boom" does not exist

  @D04 @D04.4 @fake @real
  Scenario: A steer that an input hook consumed is an error, and the task goes on
    Given the probe extension is installed
    And the root has delegated to "a"
    When the root steers "a" with "[consume] Left."
    Then the call fails with STEER_NOT_QUEUED saying "input hook"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "Done."
    And its outcome is completed

  @D04 @D04.2 @D04.3 @fake @real
  Scenario: A task that an input hook consumed ends truthfully
    Given the probe extension is installed
    And the root has an idle agent "a"
    When the root asks "a" "[consume] Again."
    Then the root is given a report from "a" saying "the model never saw it"
    And its outcome is incomplete
    And the report does not say "The first answer."
    When the root has asked "a" "Once more."
    Then the conversation sent for "a" says "The first answer."

  @D04 @D04.1 @fake @real
  Scenario: The agent is saved as running before its prompt is sent
    Given the probe extension is installed
    And input is paused
    When the root delegates to "a"
    Then the call succeeds
    And something has reached input
    And the store has "a" as running

  @D04 @D04.1
  Scenario: Nothing is submitted until it is saved
    Given opening is paused
    And the root delegates to "a"
    And saving is paused
    When opening resumes
    Then the store has "a" as opening
    And the call has not returned
    And "a" has made 0 model calls
    When saving resumes
    Then the call succeeds
