Feature: A tree without a window
  While nothing is attached, agents work on. What they would show or ask waits, and arrives once.

  Background:
    Given the root has delegated to "a"

  @UX11 @U07 @U07.1
  Scenario: Notices and events wait for the next window
    Given the tree is detached from its window
    When "a" calls ui with {"method": "notify", "args": ["Halfway."]}
    And "a" answers "Done."
    Then what the user was told is empty
    When the tree is attached to its window
    And the tree is attached to its window
    Then what the user was told says "[subagent: a] Halfway." once
    And other extensions have heard:
      | subagents:started  | {"name": "a"}                         |
      | subagents:finished | {"name": "a", "outcome": "completed"} |

  @U09
  Scenario: A dialog waits for the next window
    Given the tree is detached from its window
    When "a" asks the user to confirm "Delete it?"
    Then the user has been shown 0 dialogs
    And the call has not returned
    When the tree is attached to its window
    And the user confirms
    Then the result says "got true"
    And the user has been shown 1 dialog

  @U09
  Scenario: A dialog that its window took with it is shown again
    Given "a" asks the user to confirm "Delete it?"
    When the tree is detached from its window
    Then no dialog is open
    When the tree is attached to its window
    Then the user is asked "Delete it?"
    When the tree is attached to its window
    Then the user has been shown 3 dialogs
    When the user confirms
    Then the result says "got true"

  @U04 @U04.1
  Scenario: A dialog whose agent is stopped meanwhile is never shown
    Given the tree is detached from its window
    And "a" asks the user to confirm "Delete it?"
    When the user writes "/agents stop a"
    Then the result says "got false"
    When the tree is attached to its window
    Then the user has been shown 0 dialogs
