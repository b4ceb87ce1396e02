Feature: What a crash leaves
  A crash can come between any two writes. The parent's file and the history together say how far a task got.

  @END02 @END02.1
  Scenario: A task that was accepted, but had not reached its model, is named as interrupted
    Given the root has an idle agent "a"
    And input is paused
    And the root asks "a" "The second task."
    When Pi is killed
    And input resumes
    And the user resumes the session
    And the user writes "Any news?"
    Then the conversation sent for the root says '- "a": its task "The second task." was interrupted'

  @F04 @F04.4
  Scenario: A task that was still opening owes no report, and its agent is idle again
    Given the root has an idle agent "a"
    And opening is paused
    And the root asks "a" "The second task."
    When Pi is killed
    And opening resumes
    And the user resumes the session
    And the root has delegated to "b"
    Then the store has "a" as idle
    And what the user was told is empty

  @END01 @END01.1
  Scenario: An ending in the history outweighs a state that was never saved
    Given the root has delegated to "a"
    And the disk refuses to save an agent as idle
    And "a" answers "Done."
    And the store has "a" as running
    When Pi is killed
    And the disk works again
    And the user resumes the session
    And the root has delegated to "b"
    Then the result says "- a (role: general): done"
    And the store has "a" as idle

  @END02 @END02.1
  Scenario Outline: A side chat counts as stopped only if the crash cut it off
    Given the root has an idle agent "a"
    And the root has asked "a" "Again."
    And "a" answers "The second answer."
    And the user says "Between us." in the window of "a"
    And the disk refuses to save an agent as idle
    And <progress>
    When Pi is killed
    And the disk works again
    And the user resumes the session
    And the root has delegated to "b"
    Then the stored record of "a" includes <record>

    Examples:
      | progress                     | record                                    |
      | "a" has written "Wel" so far | {"state": "interrupted", "stopped": true} |
      | "a" answers "Well."          | {"state": "idle", "stopped": null}        |

  @H03 @H03.4
  Scenario: A task that follows a torn line is on record
    Given the root has an idle agent "a"
    And the history of "a" is cut off in its last line
    And the root has asked "a" "The second task."
    When Pi is killed
    And the user resumes the session
    And the user writes "Any news?"
    Then the conversation sent for the root says '- "a": its task "The second task." was interrupted'

  @END02 @END02.1 @REL07
  Scenario: An earlier version's notice, which has only names, covers the old task and no later one
    Given the user resumes the session that test/fixtures/format-1 holds
    And the user writes "Where were we?"
    And the user quits
    And the history of the root is edited from '"tasks":' to '"unknown":'
    When the user resumes the session
    Then what the user was told is empty
    When the root has asked "lead" "Carry on."
    And Pi is killed
    And the user resumes the session
    Then what the user was told says "Interrupted, with no report: lead"
