Feature: Watching agents
  The widget, the cards, /agents and an agent's window show what every agent does. None of it reaches a model.

  Background:
    Given the user has the role "lead" with "allowSubagents: true"

  @UX01 @UX01.1 @real @tui
  Scenario Outline: One row for each agent, with its command, time and cost
    Given the terminal has <columns> columns
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "tester"
    When "lead > tester" runs "sleep 600"
    Then a line of the screen matches "^ ● lead\[2\] thinking +\d+s  \$0\.01$"
    And a line of the screen matches "^   ● tester\[1\] bash sleep 600 +\d+s  \$0\.01$"

    Examples:
      | columns |
      | 80      |

    @extra
    Examples:
      | columns |
      | 50      |

  @UX01 @UX01.2 @real @tui
  Scenario: A narrow terminal drops figures before names
    Given the root has delegated to "checker-of-all-the-database-migrations"
    And the screen says "migrations[1] thinking…0s"
    When the terminal has 52 columns
    Then a line of the screen matches "^ ● checker-of-all-the-database-migrations\[1\] think\S*$"

  @UX02 @UX02.1 @real @tui
  Scenario: Cards are short, expand to the whole text, and outlast a reload
    Given the user sets toolset to "minimal"
    And the root delegates "Count the lines.\nThen count the words." to "counter"
    When "counter" answers "One\n\nTwo\n\nThree\n\nFour\n\nThe **last** line"
    Then the screen says "subagent counter…Count the lines.…✓ counter completed…$0.01…One…to expand"
    And the screen does not say "The last line"
    And the screen does not say "Subagent report"
    And the screen says "Count the lines. Then count the words."
    When the user writes "/reload"
    Then the screen says "✓ counter completed…Reloaded"
    When the user presses the key C-o
    Then the screen says "The last line"
    And the screen does not say "Count the lines. Then"

  @UX02 @UX02.2 @real @tui
  Scenario: A refused call and a failed task show their reasons
    Given the root has delegated to "a"
    When the root delegates to "a"
    And the call fails with SUBAGENT_NAME_EXISTS
    Then the screen says "You already have a subagent named"
    When the provider of "a" fails with "Out of credit"
    Then the screen says "✗ a failed…Out of credit"

  @UX03 @UX03.1 @UX03.5 @fake @real
  Scenario: Outside the TUI, /agents is text, and shows the whole tree
    Given the root has an idle agent "mapper" as "explore"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "tester"
    When the user writes "/agents"
    Then what the user was told says:
      | 2 running                                |
      | mapper (explore): done…$0.01             |
      | lead (lead): thinking                    |
      | \n  tester (general): thinking           |
    When the user writes "/agents mapper"
    Then what the user was told says "The first answer."
    When the user writes "/agents nobody"
    Then what the user was told says 'There is no agent "nobody"'
    And the conversation sent for the root does not say "/agents"

  @UX03 @UX03.4 @fake @real
  Scenario: /agents takes no lock and writes nothing, even after a crash
    Given the root has delegated to "a"
    And Pi is killed
    And the user resumes the session
    When the store's files are noted
    And the user writes "/agents"
    Then what the user was told says "a (general): interrupted"
    And the store's files are as they were

  @UX03 @UX03.1
  Scenario: /agents counts the agents that were stopped apart from those that a crash interrupted
    Given the root has delegated to "a"
    And the root has delegated to "b"
    And the user writes "/agents stop a"
    And Pi is killed
    And the user resumes the session
    When the user writes "/agents"
    Then what the user was told says "Agents: 1 stopped · 1 interrupted…a (general): stopped…b (general): interrupted"

  @UX03 @UX03.1 @fake @real @extra
  Scenario: A second window sees the first one's agents as running, and cannot stop them
    Given the root has delegated to "a"
    When the user opens the same session in a second window
    And the user writes "/agents"
    And the user writes "/agents stop a"
    Then what the user was told says "a (general): running in another window…is not running in this window"
    And what the user was told does not say "interrupted"

  @UX03 @UX03.2 @fake @real
  Scenario: /agents roles gives sources and problems
    Given the user has the role "painter" with "color: blue"
    And the user has the role "broken" with "maxTurns: many"
    When the user writes "/agents roles"
    Then what the user was told says:
      | general…built in                                          |
      | painter…/home/user/.pi/agent/agents/painter.md…ignored: color |
      | broken…refused: "maxTurns" must be a whole number         |

  @UX03 @UX03.3 @real @tui
  Scenario: Subcommands and names are completed
    Given the root has delegated to "tester"
    When the user types "/agents "
    And the user types "s"
    Then the screen says "stop tester"

  @UX03 @UX03.1 @UX04 @UX04.1 @real @tui @extra
  Scenario: Down on an empty prompt enters the list, Enter opens a window, and Esc goes back
    Given the root delegates "Map the code." to "mapper"
    And "mapper" answers "Mapped."
    And the root has delegated to "tester"
    When the user presses the key Down
    Then the screen says "Agents…1 running…mapper…→ ● tester"
    When the user presses the key Enter
    Then the screen says "tester · general…Do the job.…large • medium"
    When the user presses the key Left
    Then the screen says "mapper · general…Map the code.…Mapped.…↑1.0k ↓100 $0.01"
    When the user presses the key Escape
    Then the screen says "Agents…→ ✓ mapper"
    When the user presses the key Escape
    Then the screen does not say "Agents"
    And "tester" is calling its model

  @UX03 @UX03.1 @real @tui @extra
  Scenario: A click on a row enters the list at that agent
    Given the root has 2 running agents
    When the user clicks on "agent-2[1]"
    Then the screen says "Agents…→ ● agent-2"

  @UX04 @UX04.2 @real @tui @process
  Scenario: The window streams text and a command's output
    Given the root has delegated to "tester"
    And the user opens the window of "tester"
    When "tester" has written "Starting the suite" so far
    Then the screen says "Starting the suite"
    When "tester" runs "echo passed: $((6 * 7)); sleep 600"
    Then the screen says "Starting the suite…passed: 42"
    And the screen says "Starting the suite" once

  @UX04 @UX04.3 @real @tui @extra
  Scenario: A window folds a tool's long output, until the user expands it
    Given the root has delegated to "a"
    And the user opens the window of "a"
    When "a" runs "seq -f 'row %g.' 60"
    Then the screen says "row 60."
    And the screen does not say "row 50."
    When the user presses the key C-o
    Then the screen says "row 50."

  @UX04 @UX04.3 @real @tui
  Scenario: The window scrolls, stays put while scrolled, and follows again at the end
    Given the root has delegated to "a"
    And the user opens the window of "a"
    And "a" runs "seq -f 'row %g.' 60"
    And the screen says "row 60."
    And the user presses the key C-o
    And the screen says "row 50."
    When the user presses the key PageUp
    Then the screen says "row 35."
    When "a" has written "News" so far
    And the user turns the wheel up 80 times
    Then the screen says "Do the job."
    And the screen does not say "News"
    When the user presses the keys PageDown PageDown PageDown PageDown PageDown PageDown
    Then the screen says "News"

  @UX04 @UX04.1 @real @tui @extra
  Scenario: After a restart a long history opens at its end, and nothing is mounted
    Given the root has an idle agent "a"
    And the user quits
    And the history of "a" gains 5000 messages
    And the user resumes the session
    And the store's files are noted
    When the user opens the window of "a"
    Then the screen says "Message 5000"
    When the user presses the key Home
    Then the screen says "The first answer."
    And the store's files are as they were

  @UX04 @UX04.1 @real @tui
  Scenario: Every key hint fits in 50 columns
    Given the terminal has 50 columns
    And the root has 2 running agents
    When the user opens the window of "agent-1"
    Then the screen says:
      | esc back    |
      | scroll      |
      | ctrl+o expand |
      | ←→ agent    |
      | ctrl+x stop |

  @UX12 @UX12.1 @fake @real @extra
  Scenario: A child's text carries no escape sequence into the widget, a notice or the status line
    Given the probe extension is installed
    And work is paused
    And the root has delegated to "a"
    When "a" makes these calls in one turn:
      | ui   | {"method": "notify", "args": ["\u001b[2Jwiped"]}                 |
      | ui   | {"method": "setStatus", "args": ["key", "\u001b]0;title\u0007one\rtwo"]} |
      | work | {"command": "\u001b[31;5mred\u202e\u0008"}                             |
    Then the widget is:
      """
      a[1] work red
      """
    And what the user was told is:
      """
      [subagent: a] wiped
      """
    And the status line is:
      """
      [subagent: a] onetwo
      """
