Feature: Keeping track of worktrees and branches
  The tree decides who works in which worktree, and remembers what each has left until the user has dealt with it.
  Git is faked here, as test/fakes/worktrees.ts describes. worktree.feature has the real one.

  Background:
    Given the user has the role "writer" with "isolation: worktree"
    And the user has the role "lead" with "allowSubagents: true"
    And the user has the role "branching-lead" with "isolation: worktree\nallowSubagents: true"

  @ISO07 @ISO07.4
  Scenario: A branch is reported, and shown until it is gone
    Given the root has delegated to "a" as "writer"
    And the file "/worktrees/a/note.txt" holds "Changed"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "Note: It changed note.txt."
    And the report's details include branch "subagents/a"
    When the user quits and resumes the session
    And the user writes "/agents"
    Then what the user was told says "a (writer): done, unmerged subagents/a, $0.01"
    When "/branches/subagents/a" is deleted
    And the user writes "/agents"
    Then what the user was told says "a (writer): done, $0.01"

  @ISO07 @ISO07.3
  Scenario: An agent whose branch was deleted is told so with its next task
    Given the root has delegated to "a" as "writer"
    And the file "/worktrees/a/note.txt" holds "Changed"
    And "a" has reported "Done."
    And "/branches/subagents/a" is deleted
    When the root has asked "a" "Again."
    Then the conversation sent for "a" says "Again.…The branch had been deleted."

  @ISO07 @ISO07.1
  Scenario: A task that changes nothing leaves no branch on record
    Given the root has delegated to "a" as "writer"
    Then the stored record of "a" includes branch.name "subagents/a" and branch.target "/work/app"
    And the conversation sent for "a" does not say "deleted"
    When "a" answers "Done."
    Then the stored record of "a" includes state "idle" and branch absent
    When the root has asked "a" "Again."
    Then the conversation sent for "a" does not say "deleted"

  @ISO07 @ISO07.2
  Scenario: A worktree that could not be committed is shown
    Given the root has delegated to "a" as "writer"
    And the file "/worktrees/a/index.lock" holds ""
    When "a" answers "Done."
    And the user writes "/agents"
    Then what the user was told says "a (writer): done, worktree /worktrees/a"

  @F04 @F04.1
  Scenario: A start that fails takes its worktree back
    Given opening is paused
    And the root delegates to "a" as "writer"
    And "/worktrees/a" exists
    When the user writes "/agents stop a"
    Then the call fails with ABORTED
    And "/worktrees/a" does not exist

  @REL05 @REL05.1
  Scenario: A window that has lost the lock leaves the worktree alone
    Given the root has delegated to "a" as "writer"
    And the file "/worktrees/a/note.txt" holds "Changed"
    When "/home/user/.pi/agent/subagents/locks" is deleted
    And "a" answers "Done."
    Then "a" has had 1 session on one history, and holds 0 now
    And "/worktrees/a/note.txt" exists

  @ISO07 @ISO07.4
  Scenario Outline: A lead's report names what its subagents left
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "plain"
    And "lead" has delegated to "x" as "writer"
    And the file "<first>" holds ""
    And the file "<second>" holds ""
    When the provider of "lead" fails with "Out of credit"
    Then the root is given a report from "lead"
    And the report's details include notes listing "Its subagents that were still at work ended with it, and can be asked again: \"plain\", \"x\".", "Its subagent \"x\" left <left>."

    Examples:
      | first                   | second                | left                                                          |
      | /worktrees/x/note.txt   | /worktrees/x/new.txt  | the unmerged branch subagents/x                               |
      | /worktrees/x/index.lock | /worktrees/x/new.txt  | the worktree /worktrees/x                                     |
      | /worktrees/x/index.lock | /branches/subagents/x | the unmerged branch subagents/x and the worktree /worktrees/x |

  @ISO07 @ISO07.4
  Scenario: A branch that the lead has merged into its own is not named
    Given the root has delegated to "lead" as "branching-lead"
    And "lead" has delegated to "x" as "writer"
    And the file "/worktrees/x/note.txt" holds "Changed"
    And "lead" ends its turn
    And "lead > x" answers "Done."
    And the file "/branches/subagents/x" holds "subagents/lead"
    And the file "/worktrees/lead/note.txt" holds "Changed"
    When "lead" answers "Merged."
    Then the root is given a report from "lead"
    And the report's details include branch "subagents/lead" and notes listing "It changed note.txt.", "Commit: lead / Merged. / false. Siblings: ."

  @ISO06 @ISO06.1 @ISO06.3
  Scenario: The children of a worktree agent work in its worktree, or in one cut from it, unless they go elsewhere
    Given the trusted project "/work/app" allows "/work/lib"
    And the root has delegated to "lead" as "branching-lead"
    Then the system prompt of "lead" says "You work in /worktrees/lead, cut from /work/app."
    And the description of subagent for "lead" says "- writer…Your cwd: /worktrees/lead\nExternal directories: /work/lib"
    When "lead" has delegated to "shares"
    Then the system prompt of "lead > shares" says "You work in /worktrees/lead"
    When "lead" has delegated to "own" as "writer"
    Then the system prompt of "lead > own" says "You work in /worktrees/own, cut from /worktrees/lead."
    When "lead" has delegated to "away" in "/work/lib"
    Then the system prompt of "lead > away" does not say "/worktrees"
    And the history of "lead > away" is a valid private session in "/work/lib"

  @DEL01
  Scenario: A worktree gives no right to delegate
    Given the root has delegated to "a" as "writer"
    When an extension of "a" calls subagent with name "x" and prompt "Go."
    Then the call fails with DELEGATION_DISABLED saying 'Role "writer" may not delegate here. Do the work yourself.'

  Rule: A side chat never takes an agent out of the worktree that it shared

    Background:
      Given the user sets max_depth to 4
      And the trusted project "/work/app" allows "/work/lib"
      And the root has delegated to "lead" as "branching-lead"

    @UX05 @UX05.2 @ISO06 @ISO06.1
    Scenario: At any depth, the user is told whom to write to instead
      Given "lead" has delegated to "mid" as "lead"
      And "lead > mid" has delegated to "x"
      And the user writes "/agents stop all"
      When the user says "Why so?" in the window of "lead > mid"
      Then the window's refusal says "mid works in a worktree that lasts only as long as its parent's task. Write to lead instead."
      When the user says "Why so?" in the window of "lead > mid > x"
      Then the window's refusal says "x works in a worktree…Write to lead > mid instead."

    @UX05 @UX05.2
    Scenario: An agent with a worktree of its own can chat
      Given "lead" has delegated to "own" as "writer"
      And the user writes "/agents stop all"
      When the user says "Why so?" in the window of "lead > own"
      Then the conversation sent for "lead > own" says "Why so?"

    @UX05 @UX05.2
    Scenario: An agent in another project can chat, and so can its children
      Given "lead" has delegated to "away" in "/work/lib"
      And "lead > away" has delegated to "x"
      And the user writes "/agents stop all"
      When the user says "Why so?" in the window of "lead > away > x"
      Then the conversation sent for "lead > away > x" says "Why so?"
      When the user says "And you?" in the window of "lead > away"
      Then the conversation sent for "lead > away" says "And you?"
