Feature: Agents that work on each other's branches
  With "base", a new agent gets a worktree on another's unmerged work. So one turn can hand out a change, its review and
  a step that depends on it.

  Rule: A task waits for the agent that it builds on

    Background:
      Given the root makes these calls in one turn:
        | subagent | {"name": "a", "prompt": "Change it.", "agent_type": "implement"}             |
        | subagent | {"name": "r", "prompt": "Review it.", "agent_type": "review", "base": "a"}   |
        | subagent | {"name": "b", "prompt": "Use it.", "agent_type": "implement", "base": "a"}   |
        | subagent | {"name": "c", "prompt": "Test it.", "agent_type": "implement", "base": "b"}  |
      And the calls end with success, success, success, success

    @LAND05 @LAND05.3 @fake
    Scenario: Each starts when its base has completed
      Then the result says 'It starts when "b" has completed'
      And "r" has made 0 model calls
      When the user writes "/agents"
      Then what the user was told says "r (review): queued after a"
      When "a" answers "Done."
      Then "r" is calling its model
      And "b" is calling its model
      And "c" has made 0 model calls
      When "b" answers "Done."
      Then "c" is calling its model

    @LAND05 @LAND05.4
    Scenario: If the base fails they end without a model call, and go on with it later
      When the provider of "a" fails with "No credit"
      Then the root is given a report from "c" saying 'incomplete…not started, because "b", which it builds on, ended as incomplete'
      And "r" has made 0 model calls
      When the user writes "/agents continue"
      Then "r" has made 0 model calls
      When "a" answers "Done."
      Then the conversation sent for "r" says "Review it."

    @LAND05 @LAND05.3
    Scenario: Tasks that wait for their base go on waiting in a detached Pi
      When the user writes "/agents detach"
      Then "a" is calling its model
      And "r" has made 0 model calls
      When "a" answers "Done."
      Then the conversation sent for "r" says "Review it."

    @LAND05 @LAND05.3
    Scenario: A second review waits for the fix that was asked for in the same turn
      Given "a" answers "Done."
      And "r" answers "Fix the typo."
      When the root makes these calls in one turn:
        | ask_subagent | {"name": "a", "prompt": "Fix the typo."} |
        | ask_subagent | {"name": "r", "prompt": "Look again."}   |
      Then the calls end with success, success
      And "r" has made 1 model call
      When "a" answers "Fixed."
      Then the conversation sent for "r" says "Look again."

    @LAND05 @LAND05.2
    Scenario: An agent that is asked after its base was stopped is told that the work may be unfinished
      Given the user writes "/agents stop a"
      When the root has asked "r" "Review what there is."
      Then the conversation sent for "r" says 'The last task of "a" did not complete'

  Rule: A base that cannot work is refused at the call

    @LAND05 @LAND05.6
    Scenario Outline: A call is refused if its base is <what>
      Given the root has an idle agent "plain"
      And the root has an idle agent "a" as "implement"
      When the root delegates "Review it." to "r" with base "<base>"
      Then the call fails with INVALID_ARGUMENT saying '<said>'
      And the store holds 2 histories

      Examples:
        | what                  | base  | said                            |
        | unknown               | x     | no such subagent. Use one of "a" |
        | one with no worktree  | plain | has no worktree                 |
        | the new agent itself  | r     | itself                          |

    @LAND05 @LAND05.6
    Scenario: The base's own call in the same turn is refused
      When the root makes these calls in one turn:
        | subagent | {"name": "a", "prompt": "Change it.", "agent_type": "implement", "cwd": "/nowhere"} |
        | subagent | {"name": "r", "prompt": "Review it.", "base": "a"}                                  |
      Then the calls end with CWD_NOT_FOUND, INVALID_ARGUMENT
      And the store holds 0 histories

    @LAND05 @LAND05.6
    Scenario: The base works in another project
      Given the trusted project "/work/app" allows "/work/lib"
      And the root has an idle agent "a" as "implement" in "/work/lib"
      When the root delegates "Review it." to "r" with base "a"
      Then the call fails with INVALID_ARGUMENT saying "works in /work/lib. Give that as cwd."

  @real
  Rule: On real Git

    Background:
      Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
      And the root makes these calls in one turn:
        | subagent | {"name": "a", "prompt": "Change it.", "agent_type": "implement"}           |
        | subagent | {"name": "r", "prompt": "Review it.", "agent_type": "review", "base": "a"} |
        | subagent | {"name": "b", "prompt": "Use it.", "agent_type": "implement", "base": "a"} |
      And the calls end with success, success, success
      And "a" runs "echo First > note.txt" and answers "Change the note."
      And "b" runs "cp note.txt copy.txt" and answers "Copy the note."
      And a report from "b" is recorded and shown in the root's conversation
      And the report says 'copy.txt…1 file changed…It lands after "a".'

    @LAND05 @LAND05.1
    Scenario: A reviewer reads the unmerged work
      Then the conversation sent for "r" says 'The work of "a" is not merged yet. Your directory has it, and it is the diff of the revisions'
      When "r" calls read with path "note.txt"
      Then the result says "First"

    @LAND05 @LAND05.2 @LAND05.3
    Scenario: A reviewer that is asked again waits for the fix, and reads it
      When "r" answers "It should say Second."
      And the root has asked "a" "Fix it."
      And "a" runs "echo Second > note.txt"
      And the root asks "r" "Look again."
      And "a" answers "Fixed."
      And "r" calls git_read with command "diff" and revisions listing "main", "HEAD"
      Then the result says "-Original\n+Second"
      And the checkout is as it was committed

    @LAND05 @LAND05.2 @LAND05.5
    Scenario: The second agent follows a fix, and its own work lands after the first's
      Given the root has asked "a" "Fix it."
      And "a" runs "echo Second > note.txt" and answers "Fixed."
      When the root asks "b" "Again."
      And "b" runs "cp note.txt copy.txt" and answers "Copied again."
      Then the root is given a report from "b" saying "Copied again.…copy.txt…1 file changed"
      When the user writes "/agents merge b"
      Then what the user was told says 'builds on the work of "a". Merge or discard that first.'
      When the user writes "/agents merge b a"
      And what the user was told says "Merged subagents/b-"
      And the user runs "git log -2 --format=%s --name-only | xargs; cat copy.txt"
      Then what the user's command printed says "Copy the note copy.txt Change the note note.txt\nSecond"

    @LAND05 @LAND05.2 @extra
    Scenario: If the fix conflicts with its own work, the second agent is told how to get it
      Given the root has asked "a" "Fix it."
      And "a" runs "echo Second > copy.txt"
      And "a" answers "Fixed."
      When the root asks "b" "Again."
      Then the conversation sent for "b" says "only an older version of it, because it conflicts with this branch in copy.txt…git merge"

    @LAND05 @LAND05.5 @extra
    Scenario: The second agent still lands after the first once that one has amended its commit
      Given the root is given a report from "a"
      And the root has asked "a" "Fix it."
      And "a" runs "echo Second > note.txt; git commit -qa --amend --no-edit" and answers "Fixed."
      And the root is given a report from "a" saying "Fixed."
      When the user writes "/agents merge b"
      Then what the user was told says 'builds on the work of "a"'

    @LAND05 @LAND05.2 @extra
    Scenario: The second agent follows a fix although it has rewritten all of its branch
      Given the root asks "b" "Squash it."
      And "b" runs "git reset -q $(git commit-tree -m All HEAD^{tree})" and answers "Squashed."
      And the root is given a report from "b" saying "Squashed."
      And the root has asked "a" "Fix it."
      And "a" runs "echo Second > note.txt" and answers "Fixed."
      When the root asks "b" "Again."
      And "b" runs "cat note.txt"
      Then the result says "Second"
      When "b" answers "Seen."
      Then the root is given a report from "b" saying "Seen.…copy.txt…1 file changed"

    @LAND05 @LAND05.1 @extra
    Scenario: An agent that builds on the reviewer gets the work that was reviewed
      Given "r" answers "No defect."
      When the root delegates "Go." to "c" with base "r"
      And "c" runs "cat note.txt"
      Then the result says "First"

    @LAND05 @LAND05.5 @LAND01 @LAND01.3 @extra
    Scenario: The work of a base that was discarded does not land with the second agent's
      When the user writes "/agents discard a"
      And what the user was told says "Discarded"
      And the user writes "/agents merge b"
      Then what the user was told says "Merged subagents/b-…1 file changed"
      And the file "/work/app/note.txt" says "Original"
