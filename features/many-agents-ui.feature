Feature: The user keeps many agents under control
  The queue, an agent in trouble, its evidence and its model are all on the screen.

  Rule: The queue

    Background:
      Given the user sets max_live_agents to 1 and max_queued_tasks to 20

    @FAN01 @FAN01.4 @real @tui
    Scenario: A queued task is on its card, the widget and the list, and is stopped from the list
      Given the root has delegated to "a"
      When the root delegates to "b"
      And the root delegates "Count the words." to "c"
      Then the screen says "subagent c…queued · ↓ or /agents"
      And a line of the screen matches "^ ◌ b queued$"
      When the user presses the key Down
      Then the screen says "1 running · 2 queued"
      When the user presses the keys Down C-x C-x
      Then the screen says "1 running · 1 queued · 1 stopped…■ b stopped"
      When "a" answers "Done."
      Then "b" has made 0 model calls

    @FAN01 @FAN01.4 @real @tui @extra
    Scenario: A queued task's window shows its prompt and its steers, and stops it
      Given the root has delegated to "a"
      And the root delegates "Count the words." to "c"
      And the screen says "queued"
      When the user presses the key Down
      And the screen says "1 running · 1 queued"
      And the user presses the keys Down Enter
      And the user types "And the lines.<Enter>"
      Then the screen says "c · general…Queued: Count the words.…Steering: And the lines.…◌ c queued"
      When the user presses the keys C-x C-x
      Then the screen says "■ c stopped"
      And the screen does not say "Queued:"
      When "a" answers "Done."
      Then "c" has made 0 model calls

    @FAN01 @FAN01.4
    Scenario Outline: Queued tasks push no running agent out of the widget, and running ones none that is in trouble
      Given the user's subagent settings are {"max_live_agents": <slots>, "max_children_per_agent": 10, "max_queued_tasks": 20}
      And the user has the role "lead" with "allowSubagents: true"
      And the root has delegated to "lead" as "lead"
      And the root has delegated to "z"
      And <first> seconds pass
      When "lead" makes these calls in one turn:
        | subagent | {"name": "a", "prompt": "Go."} |
        | subagent | {"name": "b", "prompt": "Go."} |
        | subagent | {"name": "c", "prompt": "Go."} |
        | subagent | {"name": "d", "prompt": "Go."} |
        | subagent | {"name": "e", "prompt": "Go."} |
        | subagent | {"name": "f", "prompt": "Go."} |
        | subagent | {"name": "g", "prompt": "Go."} |
        | subagent | {"name": "h", "prompt": "Go."} |
        | subagent | {"name": "i", "prompt": "Go."} |
        | subagent | {"name": "j", "prompt": "Go."} |
      And 0 seconds pass
      Then the widget says "z[1] <doing>"
      And a line of the widget matches "and 3 more<queued>$"

      Examples:
        | slots | first | doing    | queued          |
        | 3     | 0     | thinking | ..3 queued.     |
        | 12    | 301   | silent   |                 |

    @FAN01 @FAN01.4
    Scenario: The user is told that their own task is queued, and what Esc has left
      Given the root has an idle agent "a"
      And the root has delegated to "b"
      When the user writes "@a Once more."
      Then what the user was told says "Your task is queued."
      When the root is busy
      And the user presses Esc
      And 2 seconds pass
      Then what the user was told says "1 agent is still running, and 1 queued."

  Rule: Trouble

    @FAN07 @FAN07.1
    Scenario: The fifth equal call marks the row, and tells the user once
      Given the root has delegated to "a"
      When "a" makes these calls in one turn:
        | work | {"path": "x"} |
        | work | {"path": "x"} |
        | work | {"path": "x"} |
        | work | {"path": "x"} |
        | work | {"path": "y"} |
      And 0 seconds pass
      Then the widget does not say "repeating"
      And what the user was told is empty
      When "a" calls work with path "x"
      And 0 seconds pass
      Then the widget says "a[3] repeating: "
      When "a" calls work with path "x"
      Then what the user was told says "one call 5 times, with one result: work x" once

    @FAN07 @FAN07.3
    Scenario: An agent that repeats itself goes on, and loses the mark when it does something else
      Given the root has delegated to "a"
      And "a" makes these calls in one turn:
        | work | {"path": "x"} |
        | work | {"path": "x"} |
        | work | {"path": "x"} |
        | work | {"path": "x"} |
        | work | {"path": "y"} |
      And "a" calls work with path "x"
      And 0 seconds pass
      And the widget says "a[3] repeating: "
      When "a" calls work with path "y"
      And "a" calls work with path "z"
      And 0 seconds pass
      Then the widget does not say "repeating"
      When "a" answers "Done."
      Then the root is given a report from "a"
      And its outcome is completed

    @FAN07 @FAN07.2 @FAN07.3
    Scenario: Five minutes of silence mark the row and tell the user once, and the agent goes on
      Given the root has delegated to "a"
      When 299 seconds pass
      Then the widget does not say "silent"
      When 2 seconds pass
      Then the widget says "a[1] silent for 5m: thinking"
      When "a" calls work
      And 0 seconds pass
      Then the widget does not say "silent"
      When 301 seconds pass
      Then the widget says "a[2] silent for 5m"
      And what the user was told says "silent for 5 minutes" once
      When "a" answers "Done."
      Then the root is given a report from "a"
      And its outcome is completed

    @FAN07 @FAN07.2
    Scenario: To wait for the user or for a child is not to be silent
      Given the user has the role "lead" with "allowSubagents: true"
      And the user sets ui_timeout_ms to 900000
      And the root has delegated to "lead" as "lead"
      And "lead" has delegated to "x"
      And "lead" ends its turn
      And "lead > x" asks the user to confirm "Go on?"
      When 400 seconds pass
      Then the widget says "waiting for its children…needs you"
      And the widget does not say "silent"
      And what the user was told does not say "silent"

    @FAN07 @FAN07.2
    Scenario: The notice says how to reach an agent further down
      Given the user has the role "lead" with "allowSubagents: true"
      And the root has delegated to "lead" as "lead"
      And "lead" has delegated to "x"
      When 301 seconds pass
      Then what the user was told says "It was not stopped. To look: /agents lead > x"

    @FAN07 @FAN07.2
    Scenario: An agent that does not let go after a stop falls silent too
      Given input is paused
      And the root delegates to "a"
      And the user writes "/agents stop a"
      When 301 seconds pass
      Then what the user was told says "silent for 5 minutes"

  @real @tui
  Rule: Evidence and models

    @FAN08 @FAN08.6 @extra
    Scenario: The card shows what was seen, whatever the agent says
      Given the root has delegated to "a"
      And the root has delegated to "b"
      And "b" writes "b" to the file "1.txt"
      And "a" makes these calls in one turn:
        | write | {"path": "1.txt", "content": "a"} |
      And "a" makes these calls in one turn:
        | write | {"path": "2.txt", "content": "a"} |
        | write | {"path": "3.txt", "content": "a"} |
        | write | {"path": "4.txt", "content": "a"} |
      And "a" runs "exit 3"
      When "a" answers "All green."
      Then the screen says "All green.…Evidence: changed 1.txt…and 1 more; ran 1 command,…exit 3;…sibling: 1.txt (b)"
      When the user presses the key C-o
      Then the screen says "Evidence: changed 1.txt…ran 1"
      And the screen does not say "and 1 more"

    @FAN08 @FAN08.6
    Scenario: A verify command is on the row, and its output in the window for as long as it runs
      Given the user has the role "checked" with "verify: cat /work/gate; cat /work/last; false"
      And the user runs "mkfifo /work/gate /work/last"
      And the root has delegated to "a" as "checked"
      And "a" answers "Done."
      When the user opens the window of "a"
      And the user runs "echo Step 1 > /work/gate"
      Then the screen says "Done.…$ cat …Step 1…● a[…] verify cat"
      When the user runs "echo > /work/last"
      Then the screen says "You are not done.…thinking"
      And the screen does not say "$ cat"

    @FAN06 @FAN06.5 @extra
    Scenario: /model changes a running agent's model from its next call
      Given the scripted provider offers "large" and "spare"
      And the root has delegated to "a"
      And the user opens the window of "a"
      When the user types "/model<Enter>"
      Then the screen says "Say which: /model NAME"
      When the user types " nonesuch<Enter>"
      Then the screen says '"nonesuch" matches no model…─\n /model nonesuch'
      When the user presses the key C-u
      And the user types "/model spa<Enter>"
      Then the screen says "It uses scripted/spare from its next call.…spare • off"
      When "a" runs "true"
      Then "a" uses the model "spare" with thinking off
      And the conversation sent for "a" does not say "/model"

    @FAN06 @FAN06.5
    Scenario: /model on an agent at rest starts no task, and holds for its next
      Given the scripted provider offers "large" and "spare"
      And the root has an idle agent "a"
      And the user opens the window of "a"
      When the user types "/model spare<Enter>"
      Then the screen says "It will use spare when it next starts.…✓ a done"
      When the user types "/continue<Enter>"
      Then "a" uses the model "spare" with thinking off
      When "a" answers "Done."
      And the user types "/model inherit<Enter>/continue<Enter>"
      Then "a" uses the model "large" with thinking off
