Feature: A child's UI
  Every descendant reaches the user through one queue of dialogs, and shows in one widget.

  Background:
    Given the probe extension is installed
    And the user has the role "lead" with "allowSubagents: true"

  @U02 @U02.1 @U02.2 @U09 @fake @real @process @main
  Scenario: Two children and a grandchild take turns, long after the root's turn has ended
    Given the root has delegated to "a" and "b"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When "b" asks the user to confirm "First?"
    And the user is asked "[subagent: b] First?"
    And "lead > x" asks the user to confirm "Second?"
    And the user declines
    And the user is asked "[subagent: lead > x] Second?"
    And "a" asks the user to confirm "Third?"
    And the user confirms
    And the user is asked "[subagent: a] Third?"
    And the user cancels
    Then the conversation sent for "b" says "got false"
    And the conversation sent for "lead > x" says "got true"
    And the conversation sent for "a" says "got false"

  @U02 @U02.1
  Scenario: Waiting dialogs are shown in the order they were asked
    Given the root has 3 running agents
    When "agent-2" asks the user to confirm "First?"
    And "agent-3" asks the user to confirm "Second?"
    And "agent-1" asks the user to confirm "Third?"
    And the user confirms
    Then the user is asked "Second?"

  @U03 @U03.1 @U03.2
  Scenario Outline: A child's dialog reaches the user unchanged, but for its name in the title
    Given the root has delegated to "a"
    When "a" calls ui with {"method": "<method>", "args": ["Title", <argument>]}
    Then the dialog includes {"method": "<method>", "title": "[subagent: a] Title", "<field>": <argument>}
    When the user <answers>
    Then the result says '<result>'

    Examples:
      | method  | argument        | field       | answers           | result        |
      | confirm | "Line 1"        | message     | confirms          | got true      |
      | select  | ["Red", "Blue"] | options     | chooses "Blue"    | got "Blue"    |
      | input   | "a hint"        | placeholder | chooses " typed " | got " typed " |
      | select  | ["Red", "Blue"] | options     | cancels           | got undefined |

  @U03 @U03.2
  Scenario: A coloured option comes back as it was given
    Given the root has delegated to "a"
    When "a" calls ui with {"method": "select", "args": ["Title", ["\u001b[31mRed\u001b[0m", "Blue"]]}
    And the user chooses "Red"
    Then the result says "[31mRed"

  @U04 @U04.1 @U04.2
  Scenario: A cancelled dialog is closed or never shown, and the next proceeds
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead" has delegated to "y"
    And the root has delegated to "a"
    And "lead > x" asks the user to confirm "Shown?"
    And "lead > y" asks the user to confirm "Queued?"
    And "a" asks the user to confirm "Next?"
    When the provider of "lead" fails with "Out of credit"
    Then the user is asked "Next?"
    And the user has been shown 2 dialogs

  @U05 @U05.1
  Scenario: The timeout starts when a dialog is shown, and means no
    Given the user sets ui_timeout_ms to 10000
    And the root has 2 running agents
    And "agent-1" asks the user to confirm "First?"
    And "agent-2" asks the user to confirm "Second?"
    When 19.9 seconds pass
    Then the conversation sent for "agent-1" says "got false"
    And the user is asked "Second?"
    When 0.1 seconds pass
    Then the conversation sent for "agent-2" says "got false"
    And no dialog is open

  @U05 @U05.2 @U12 @U12.2 @S04 @S04.2
  Scenario: Shutdown cancels every dialog, and clears the widget
    Given the root has 2 running agents
    And "agent-1" asks the user to confirm "First?"
    And "agent-2" asks the user to confirm "Second?"
    When the user quits
    Then no dialog is open
    And the user has been shown 1 dialog
    And the widget is empty

  @U07 @U07.1 @U07.2 @U07.3 @fake @real @process @extra
  Scenario: Notices are labelled, and status keys are each agent's own until it ends
    Given the root has 2 running agents
    When "agent-1" calls ui with method "notify" and args listing "Halfway"
    And "agent-1" calls ui with method "setStatus" and args listing "build", "compiling"
    And "agent-2" calls ui with method "setStatus" and args listing "build", "linking"
    Then what the user was told says "[subagent: agent-1] Halfway"
    And the status line says "[subagent: agent-1] compiling"
    When "agent-1" answers "Done."
    Then the status line is:
      """
      [subagent: agent-2] linking
      """

  @U08 @U08.1 @U08.2
  Scenario Outline: The rest answers at once, and reveals no draft
    Given the root has delegated to "a"
    When "a" calls ui with method "<method>" and args listing "text"
    Then the result says '<result>'
    And the user has been shown 0 dialogs

    Examples:
      | method        | result                    |
      | editor        | got undefined             |
      | custom        | threw A subagent cannot   |
      | getEditorText | got ""                    |
      | setEditorText | got undefined             |
      | setWidget     | got undefined             |
      | setTheme      | got {"success":false      |

  @E02 @E02.3 @U10 @U10.1 @S07
  Scenario: After the root is replaced, old proxies and old answers are dead
    Given the root has delegated to "a" as "lead"
    And "a" asks the user to confirm "Sure?"
    When the user starts a new session
    And the root has delegated to "b"
    And the first session of "a" uses every callback again
    Then the call fails with ROOT_CLOSING
    And the widget is:
      """
      b[1] thinking
      """
    And the store holds 2 histories
    And the root has no report from "a"
    And what the user was told is empty
    And the status line is empty
    And the user has been shown 1 dialog

  @U11 @U11.1 @U11.2 @fake @real
  Scenario: The widget has one line per active agent
    Given work is paused
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When "lead > x" calls work with path "src/app.ts"
    Then the widget says "lead[2] thinking…\n  x[1] work src/app.ts"
    When the root has an idle agent "b"
    And the root has asked "b" "Again."
    Then the widget says "b[1] thinking"

  @U12 @U12.1 @U12.2
  Scenario: Past ten lines the widget counts the rest, and it goes with the last agent
    Given the user sets max_live_agents to 12
    And the root has 12 running agents
    Then the widget says "agent-9[1] thinking…\n… and 3 more"
    And the widget does not say "agent-10"
    When these agents answer at the same moment: "agent-1", "agent-2"
    Then the widget says "agent-12[1]"
    And the widget does not say "more"
    When these agents answer at the same moment: "agent-3", "agent-4", "agent-5", "agent-6", "agent-7", "agent-8", "agent-9", "agent-10", "agent-11", "agent-12"
    Then the widget is empty

  @F04 @F04.1 @U12 @U12.2
  Scenario: A rollback clears its line
    Given opening is paused
    When the root delegates to "a"
    Then the widget says "a[0] opening"
    When the user presses Esc
    Then the call fails with ABORTED
    And the widget is empty

  @U01 @U01.1 @U01.2 @real @tui
  Scenario: Each kind of dialog appears in the TUI, and answers the right child
    Given the root has 2 running agents
    When "agent-1" asks the user to confirm "Proceed?"
    Then the screen says "[subagent: agent-1] Proceed?"
    When "agent-2" calls ui with {"method": "select", "args": ["Colour?", ["Red", "Blue"]]}
    And the user presses the key Enter
    Then the screen says "[subagent: agent-2] Colour?"
    When the user presses the keys Down Enter
    And "agent-1" calls ui with method "input" and args listing "Name?"
    Then the screen says "[subagent: agent-1] Name?"
    When the user types "Ada"
    And the user presses the key Enter
    Then the conversation sent for "agent-1" says 'got true…got "Ada"'
    And the conversation sent for "agent-2" says 'got "Blue"'
