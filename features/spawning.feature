Feature: How a new agent is made

  @ISO01 @ISO01.3
  Scenario Outline: A role's isolation comes before the setting, and "both" includes a worktree
    Given the user sets isolation to "process"
    And the user has the role "r" with "isolation: <isolation>"
    When the root has delegated to "a" as "r"
    Then the stored record of "a" includes {"roleSnapshot": {"isolation": "<isolation>"}, "branch": <branch>}

    Examples:
      | isolation | branch                  |
      | none      | null                    |
      | both      | {"target": "/work/app"} |

  @ISO01 @ISO01.3 @LIM02 @LIM02.3
  Scenario Outline: A call's isolation adds to the role's, and never takes from it
    Given the user sets toolset to "full"
    And the user has the role "r" with "<keys>"
    When the root delegates "Go." to "a" as "r" with isolation "<asked>"
    Then the stored record of "a" includes roleSnapshot.isolation "<isolation>"

    Examples:
      | keys                | asked    | isolation |
      | description: Plain  | process  | process   |
      | isolation: none     | worktree | worktree  |
      | isolation: worktree | worktree | worktree  |
      | isolation: worktree | process  | both      |
      | isolation: both     | process  | both      |
      | isolation: worktree | none     | worktree  |

  @RF01 @RF01.1
  Scenario: The model "inherit" is the parent's
    Given the user has the role "r" with "model: inherit"
    And the user switches to the model "small" with thinking low
    When the root has delegated to "a" as "r"
    Then "a" uses the model "small" with thinking low

  @S08 @S08.1
  Scenario: A first child that could not be saved can be created later
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And the disk refuses to save an agent as running
    When "lead" delegates to "x"
    Then the call fails with STORE_ERROR
    And the file of "lead" holds the children nothing
    When the disk works again
    And "lead" has delegated to "x"
    Then the stored record of "lead" includes hasChildren true
    And the file of "lead" holds the children "x"
