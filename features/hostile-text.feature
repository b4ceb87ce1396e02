@real @tui
Feature: Text that is hard to lay out
  Pi's Markdown overflows the stack on deep nesting, and takes minutes over some runs of marks. Such text is shown plain.

  @END05 @END05.1
  Scenario: A report of nested quotes is shown plain, live and after a resume
    Given the root has delegated to "a"
    When "a" answers "{1990 × >} deep"
    Then the screen says "✓ a completed…>>>>>>>>…to expand"
    When the user quits
    And the user resumes the session
    Then the screen says "✓ a completed…>>>>>>>>…to expand"
    When the user presses the key C-o
    Then the screen says ">>>>>>>> deep"

  @END05 @END05.1 @extra
  Scenario: A report of unclosed emphasis expands to plain text
    Given the root has delegated to "a"
    And "a" answers "{15000 × *a }\n\nThe **last** line"
    When the user presses the key C-o
    Then the screen says "*a *a *a…The **last** line"

  @END05 @END05.2
  Scenario: The window shows such text plain while it streams and from the history, and formats the rest
    Given the root delegates "{3000 × >} task" to "a"
    When the user opens the window of "a"
    Then the screen says "a · general…>>>>>>>> task"
    When "a" has written "{15000 × *a }\n\nThe **first** part" so far
    Then the screen says "*a *a *a…The **first** part"
    When "a" runs "echo ran"
    And "a" answers "The **last** part"
    Then the screen says "The **first** part…echo ran…The last part"
    When the user presses the key Home
    Then the screen says ">>>>>>>>"
