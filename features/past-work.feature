@real
Feature: Past work
  Every session's agents can be found and read, and what is no longer needed can be removed.

  Background:
    Given the user sets toolset to "full"

  Rule: /agents history

    @SET07 @SET07.1 @SET07.4 @fake @extra
    Scenario: A new session lists an earlier one's agents, and touches nothing
      Given the root delegates "Map the parser." to "mapper"
      And "mapper" answers "Three files."
      And the root has asked "mapper" "Now the lexer."
      And "mapper" answers "{3000 × Two more files. }"
      And the root has delegated to "broken"
      And the provider of "broken" fails with "400 Bad request"
      And the user quits
      And the user opens another session in a second window
      And the store's files are noted
      When the user writes "/agents history"
      Then a line of what the user was told matches "^\d{4}-\d\d-\d\d \d\d:\d\d mapper \(general\): done, \$0\.02 · Map the parser\. "
      And what the user was told says "2 agents…broken (general): failed…mapper"
      And the store's files are as they were

    @SET07 @SET07.2 @SET07.3 @fake
    Scenario: Words narrow the list, and a single agent is shown with its reply and its session
      Given the root has an idle agent "other"
      And the root delegates "Map the parser." to "mapper"
      And "mapper" answers "Three files."
      And the user starts a new session
      When the user writes "/agents history PARSER map"
      Then what the user was told says "mapper (general)…To resume its session: pi --session /home/….jsonl\nThree files."
      And what the user was told does not say "other"
      When the user writes "/agents history lexer"
      Then what the user was told says "None of this project's 2 agents matches"

    @SET07 @SET07.1 @fake @extra
    Scenario: Another project's agents are not listed
      Given the root has an idle agent "a"
      And Pi is started in "/work/elsewhere"
      And the user opens another session in a second window
      When the user writes "/agents history"
      Then what the user was told says "No session has had an agent in this project."

    @SET07 @SET07.1 @SET07.4 @fake
    Scenario: An agent at work in another window is running, and after a kill it is interrupted
      Given the root has delegated to "a"
      And the user opens another session in a second window
      When the user writes "/agents history"
      Then what the user was told says "a (general): running"
      When the user turns to the first window
      And Pi is killed
      And the user turns to the second window
      And the user writes "/agents history"
      Then what the user was told says "a (general): interrupted"

    @SET07 @SET07.5 @REL07 @fake
    Scenario: A store of format 1 is listed
      Given the user resumes the session that test/fixtures/format-1 holds
      And the user starts a new session
      When the user writes "/agents history"
      Then what the user was told says:
        | mapper (explore): idle, $0.01 · Map the code.   |
        | lead > tester (general): interrupted…Run the tests. |

    @SET07 @SET07.6 @fake
    Scenario Outline: A damaged file is passed over with a word, in its own session too
      Given the root has an idle agent "whole"
      And the user starts a new session
      And the root has an idle agent "hurt"
      And <file> is <change>
      When the user writes "/agents history"
      Then what the user was told says "Passed over 1 file…<cause>…whole (general): done"
      And that file is left as it was

      Examples:
        | file                  | change                | cause                     |
        | the file of the root  | overwritten with junk | not a valid parent file   |
        | the history of "hurt" | emptied               | is empty or has no header |

    @SET07 @SET07.1 @SET07.7
    Scenario: The next day, /agents shows the branch and points to the history, which says whose it is
      Given "/work/app" is a Git repository in which "note.txt" and "code.txt" are committed
      And the user has the role "writer" with "isolation: worktree"
      And "a" has changed "note.txt" in its worktree
      And "a" answers "Done."
      And the root is given a report from "a"
      And the user quits
      And the user opens another session in a second window
      When the user writes "/agents"
      Then what the user was told says "subagents/a-…: unmerged\n/agents history"
      When the user writes "/agents history"
      Then what the user was told says "a (writer): done, $0.02, subagents/a-"

    @SET07 @SET07.2 @SET07.3 @tui @extra
    Scenario: In the terminal, a search leads to the conversation, which takes no input
      Given the root delegates "Map the parser." to "mapper"
      And "mapper" answers "Three files."
      And the root has an idle agent "other"
      And the user writes "/new"
      When the user writes "/agents history"
      Then the screen says "Agents of every session…2 of 2…other…mapper…done…$0.01…Map the parser."
      When the user types "pars"
      Then the screen says "1 of 2"
      When the user presses the key Enter
      Then the screen says "mapper…Map the parser.…Three files.…read-only…To resume its session: pi --session"
      When the user types "Hello<Enter>"
      Then the screen does not say "Hello"
      When the user presses the key Escape
      Then the screen says "Search: pars"

  Rule: /agents clean removes what it showed

    @SET08 @SET08.1 @SET08.2 @fake @extra
    Scenario: The agents of a deleted session go, and no others
      Given the root has an idle agent "stays"
      And the user starts a new session
      And the root has an idle agent "goes"
      And the user starts a new session
      And the previous session's file is deleted
      When the user writes "/agents clean"
      Then a line of what the user was told matches "^Agents whose session file was not found.*: 1 item, [\d.]+ kB\n  /work/app: goes "
      And the store holds 2 histories
      When the user chooses "All of it"
      Then what the user was told says "Removed 1 item"
      And the store holds 1 history
      And the store holds 1 parent file
      And the lock is free

    @SET08 @SET08.2 @fake @extra
    Scenario: The agents of the sessions that remain are still listed after a clean
      Given the root has an idle agent "stays"
      And the user starts a new session
      And the root has an idle agent "goes"
      And the user starts a new session
      And the previous session's file is deleted
      When the user writes "/agents clean"
      And the user chooses "All of it"
      Then what the user was told says "Removed 1 item"
      When the user writes "/agents history"
      Then what the user was told says "stays (general): done"

    @SET08 @SET08.1 @SET08.2 @fake @extra
    Scenario: One kind can be chosen
      Given the root has an idle agent "stays"
      And the root has an idle agent "goes"
      And the root stops and removes "goes"
      And the file "/home/user/.pi/agent/subagents/trash/old/file" holds "12345"
      When the user writes "/agents clean"
      Then what the user was told says "Histories of removed agents: 1 item…Temporary files: 1 item, 5 B"
      When the user chooses "Only: histories of removed agents"
      Then the store holds 1 history
      And "/home/user/.pi/agent/subagents/trash/old/file" exists
      And the root has asked "stays" "Still there?"

    @SET08 @SET08.1 @extra
    Scenario: A draft goes once it is old
      Given the directory "/home/user/.pi/agent/subagents/sessions"
      And the user runs "cd /home/user/.pi/agent/subagents/sessions && touch -d yesterday old.json.$(printf %036d 1).tmp && touch new.json.$(printf %036d 2).tmp"
      When the user writes "/agents clean"
      And the user chooses "All of it"
      Then the only files under "/home/user/.pi/agent/subagents/sessions" are "new.json.000000000000000000000000000000000002.tmp"

    @SET08 @SET08.3 @fake @extra
    Scenario Outline: Without a yes, nothing goes
      Given the user's subagent settings are ui_timeout_ms 60000
      And the file "/home/user/.pi/agent/subagents/trash/old" holds "12345"
      And the user writes "/agents clean"
      When <answer>
      Then what the user was told says "Nothing was removed."
      And "/home/user/.pi/agent/subagents/trash/old" exists

      Examples:
        | answer                     |
        | the user cancels           |
        | the user chooses "Nothing" |
        | 61 seconds pass            |

    @SET08 @SET08.3 @extra
    Scenario: A Pi that cannot ask only shows
      Given the file "/home/user/.pi/agent/subagents/trash/old" holds "12345"
      When the user runs pi with "-p" and the prompt "/agents clean"
      Then the output says "Temporary files: 1 item, 5 B…Nothing was removed"
      And "/home/user/.pi/agent/subagents/trash/old" exists

    @SET08 @SET08.2 @fake
    Scenario: What came or changed after the list was shown stays
      Given the file "/home/user/.pi/agent/subagents/trash/changed/one" holds "1"
      And the file "/home/user/.pi/agent/subagents/trash/same" holds "1"
      And the user writes "/agents clean"
      And the file "/home/user/.pi/agent/subagents/trash/changed/two" holds "2"
      And the file "/home/user/.pi/agent/subagents/trash/new" holds "3"
      When the user chooses "All of it"
      Then what the user was told says "Removed 1 item…Left:…changed: it has changed"
      And the only files under "/home/user/.pi/agent/subagents/trash" are "changed/one", "changed/two" and "new"

    @SET08 @SET08.1 @SET08.3 @tui
    Scenario: In the terminal, Enter alone removes nothing
      Given the file "/home/user/.pi/agent/subagents/trash/old" holds "12345"
      When the user writes "/agents clean"
      Then the screen says "Temporary files: 1 item, 5 B…Remove what…Nothing…All of it"
      When the user presses the key Enter
      Then the screen says "Nothing was removed."
      And "/home/user/.pi/agent/subagents/trash/old" exists

  Rule: /agents clean never touches unmerged work

    Background:
      Given "/work/app" is a Git repository in which "note.txt" and "code.txt" are committed
      And the user has the role "writer" with "isolation: worktree"
      And the user runs "echo '*.out' > .git/info/exclude"
      And "a" has changed "note.txt" in its worktree
      And "a" runs "echo Result > result.out" and answers "Done."
      And the root is given a report from "a"

    @SET08 @SET08.1 @SET08.4 @extra
    Scenario Outline: A merged branch goes with its kept files, and an unmerged one stays
      Given "b" has changed "code.txt" in its worktree
      And "b" runs "echo Result > other.out" and answers "Done."
      And the root is given a report from "b"
      And the user runs "git merge <how> $(git branch --list 'subagents/a-*') && git commit --allow-empty -m Landed"
      When the user writes "/agents clean"
      Then what the user was told says "Merged branches: 1 item\n  subagents/a-…Kept-aside files…: 1 item, 7 B\n  result.out"
      When the user chooses "All of it"
      Then what the user was told says "Removed 2 items"
      When the user runs "git for-each-ref --format='%(refname)' refs/heads/subagents; find /home/user/.pi/agent/subagents -name '*.out'; git log --all --format=%B -- note.txt"
      Then what the user's command printed says "subagents/b-…other.out…Subagent: a"
      And what the user's command printed does not say "subagents/a-"
      And what the user's command printed does not say "result.out"

      Examples:
        | how      |
        | --ff     |
        | --squash |

    @SET08 @SET08.2 @SET08.4 @extra
    Scenario: A branch that gains a commit while the question is open stays
      Given the user runs "git merge $(git branch --list 'subagents/a-*')"
      And the user writes "/agents clean"
      And the user runs "git switch $(git branch --list 'subagents/a-*') && echo More > note.txt && git commit -am More && git switch main"
      When the user chooses "All of it"
      Then what the user was told says "Removed 0 items"
      And Git has 1 of our branches and 0 worktrees

    @SET08 @SET08.4 @extra
    Scenario: A deleted session's agents stay while one has unmerged work
      Given the user starts a new session
      And the previous session's file is deleted
      When the user writes "/agents clean"
      Then what the user was told says "work that is not merged…There is nothing to clean."

    @SET08 @SET08.4
    Scenario: A removed agent's history stays while it has unmerged work, even if its repository has gone
      Given the root stops and removes "a"
      And the user runs "mv .git /work/unmounted"
      When the user writes "/agents clean"
      Then what the user was told says "There is nothing to clean."

  Rule: /agents clean never touches a tree in use, or in doubt

    @SET08 @SET08.5 @fake @extra
    Scenario Outline: Cleaning spares the agents of a session that another window has, although it has no file
      Given <agent>
      And the history of the root is deleted
      And the user opens another session in a second window
      When the user writes "/agents clean"
      Then what the user was told says "they are in use…There is nothing to clean."

      Examples:
        | agent                          |
        | the root has delegated to "a"  |
        | the root has an idle agent "a" |

    @SET08 @SET08.5 @fake
    Scenario: Cleaning spares this window's own agents, although their session has no file
      Given the root has an idle agent "a"
      And the history of the root is deleted
      When the user writes "/agents clean"
      Then what the user was told says "There is nothing to clean."

    @SET08 @SET08.5 @fake @extra
    Scenario: A tree that was kept for another session has a report waiting
      Given the user's subagent settings are on_switch "keep"
      And the root has delegated to "a"
      And the user starts a new session
      And "a" answers "Done."
      And the previous session's file is deleted
      When the user writes "/agents clean"
      Then what the user was told says "they are in use…There is nothing to clean."

    @SET08 @SET08.5 @extra
    Scenario: A detached Pi has left a report
      Given the user's subagent settings are on_quit "detach"
      And the root has delegated to "a"
      And the user quits
      And "a" answers "Done."
      And the detached Pi is gone
      And the history of the root is deleted
      And the user opens another session in a second window
      When the user writes "/agents clean"
      Then what the user was told says "they are in use…There is nothing to clean."

    @SET08 @SET08.2 @SET08.5 @fake @extra
    Scenario: A tree whose agent starts work while the question is open stays whole
      Given the root has an idle agent "goes"
      And the root stops and removes "goes"
      And the user writes "/agents clean"
      And the root has delegated to "new"
      When the user chooses "All of it"
      Then what the user was told says "Removed 0 items"
      And the store holds 2 histories

    @SET08 @SET08.6 @extra
    Scenario Outline: The session is on a drive that is not mounted
      Given the directory "/work/mount-point"
      And the directory "/work/drive"
      And the user opens "pi --session /work/drive/root.jsonl" in a second window
      And the root has an idle agent "a"
      And the user quits
      And the user runs "mv /work/drive /work/away && <left>"
      And the user opens another session in a second window
      When the user writes "/agents clean"
      Then what the user was told says "not mounted…There is nothing to clean."

      Examples:
        | left                                                  |
        | true                                                  |
        | mkdir /work/drive                                     |
        | mv /work/mount-point /work/drive |

    @SET08 @SET08.6 @fake
    Scenario Outline: A damaged parent file keeps its tree, and a history that nothing names stays
      Given the user has the role "lead" with "allowSubagents: true"
      And the root has delegated to "lead" as "lead"
      And "lead" has delegated to "tester"
      And the user quits
      And the file of <owner> is overwritten with junk
      And the history of the root is deleted
      And the user opens another session in a second window
      When the user writes "/agents clean"
      Then what the user was told says "is damaged…There is nothing to clean."

      Examples:
        | owner    |
        | the root |
        | "lead"   |
