Feature: Writing to an agent
  An agent's window has Pi's own editor. Its history can also be opened as a session of Pi.

  Rule: The window has Pi's editor

    Background:
      Given the root has delegated to "a"
      And the user opens the window of "a"

    @IN04 @IN04.1 @real @tui
    Scenario: Pasted and typed lines reach the agent as lines, however many
      When the user writes "  Error: boom\n    at parse (index.js:12)\n{12 × rm a.txt\n}rm b.txt"
      And the user types "One"
      And the user presses the key C-j
      And the user types "Two<Enter>"
      And "a" runs "true"
      And "a" runs "true"
      Then the conversation sent for "a" says "  Error: boom\n    at parse (index.js:12)\n{12 × rm a.txt\n}rm b.txt…One\nTwo"

    @IN04 @IN04.2 @real @tui
    Scenario: Tab and @ complete the files of the agent's directory, and Esc closes only their list
      Given the file "/work/app/notes-on-parsing.txt" holds "Notes."
      And the file "/home/user/.pi/agent/bin/fd" holds "#!/bin/sh\necho src/deep/parser.ts"
      And the user runs "chmod +x /home/user/.pi/agent/bin/fd"
      And the user presses the key Escape
      And the user opens the window of "a"
      When the user types "Read notes-on"
      And the user presses the key Tab
      Then the screen says "Read notes-on-parsing.txt"
      When the user types " and @pars"
      Then the screen says "src/deep/parser.ts"
      When the user presses the key Escape
      Then the screen says "Read notes-on-parsing.txt and @pars…esc back"
      And the screen does not say "src/deep"

    @IN04 @IN04.3 @real @tui
    Scenario: The up key brings back what was sent, and what was left unsent at an Esc
      Given the user writes "Check the tests."
      And the user types "Half a thought<Esc>"
      And the user opens the window of "a"
      When the user presses the key Up
      Then a line of the screen matches "^ Half a thought"
      When the user presses the key Up
      Then a line of the screen matches "^ Check the tests"

  Rule: A worktree agent's history, opened as a session, says where it runs

    Background:
      Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed

    @IN04 @IN04.4 @real @changes-prompt
    Scenario: The user is told at once, and the model with the first message
      Given the root has delegated to "a" as "implement"
      And "a" runs "echo new > new.txt"
      And "a" answers "Done."
      And the root is given a report from "a"
      When the user opens the history of "a" in a second window
      Then what the user was told says "now runs in /work/app…not in a worktree…on the branch subagents/a-"
      And no file under "/home/user/.pi/agent/subagents" contains "now runs in"
      When the user writes "Carry on."
      And the user writes "And more."
      Then the conversation sent for the root says "now runs in /work/app" once
      And the conversation sent for the root says "on the branch subagents/a-"

    @IN04 @IN04.4 @real @tui
    Scenario: In the terminal, an opened history says where it runs below the conversation, however long that is
      Given the root has delegated to "a" as "implement"
      And "a" answers "{60 × A line.\n\n}The end."
      And the root is given a report from "a"
      When the user opens the history of "a" in a second window
      Then the screen says "The end.…now runs in"
      When the user writes "Carry on."
      Then the screen says "Carry on.…ok"
      And the screen does not say "now runs in"

    @IN04 @IN04.4 @real @extra
    Scenario: The opened history of a child that worked in its lead's worktree says where it runs
      Given the user has the role "lead" with "isolation: worktree\nallowSubagents: true"
      And the root has delegated to "lead" as "lead"
      And "lead" has delegated to "x"
      And "lead > x" answers "Done."
      When the user opens the history of "lead > x" in a second window
      Then what the user was told says "now runs in /work/app…on the branch subagents/lead-"

    @IN04 @IN04.4 @real @extra
    Scenario: An agent that had no worktree gets no such word
      Given the root has an idle agent "a"
      When the user opens the history of "a" in a second window
      Then what the user was told is empty

  Rule: Pi names the extension after its package's folder, and not "src"

    @IN04 @IN04.5 @real @tui
    Scenario: Pi's start screen lists the extension under its package's name
      Given Pi's settings include quietStartup false
      When Pi starts
      Then a line of the screen matches "Extensions.*\n +(?!src\b)\S"
