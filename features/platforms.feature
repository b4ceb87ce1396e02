Feature: Other runtimes and older tools
  Agents work in Pi's standalone binary, which Bun builds, as they do on Node. A Git that cannot serve is refused.

  @EXT04 @EXT04.3 @real @bun
  Scenario: On Bun the main job works, in Pi's process and in one of the child's own
    Given the user has the role "apart" with "isolation: process"
    And the root has delegated to "near"
    And the root has delegated to "far" as "apart"
    When "near" runs "echo $PPID > agent.pid; BUN_OPTIONS= BUN_BE_BUN=1 /proc/$PPID/exe --version"
    Then the result says "1.3.14"
    And the process in "/work/app/agent.pid" is the root's
    When "near" answers "From near."
    Then the root is given a report from "near" saying "completed…From near."
    When the root steers "far" with "Be brief."
    And "far" runs "echo $PPID > agent.pid; BUN_OPTIONS= BUN_BE_BUN=1 /proc/$PPID/exe --version"
    Then the conversation sent for "far" says "1.3.14…Be brief."
    And the process in "/work/app/agent.pid" is not the root's
    When "far" answers "{100000 × é}"
    Then the root is given a report from "far" saying "completed…ééé"
    And the process in "/work/app/agent.pid" is gone

  @EXT04 @EXT04.3 @real @bun @extra
  Scenario: On Bun agents go on after a quit, and nothing outlives a Pi that is killed
    Given the user sets on_quit to "detach"
    And the user has the role "apart" with "isolation: process"
    And the user has the extension "freeze.ts":
      """
      export default (pi) => pi.registerTool({
        name: "freeze", description: "Blocks the process", parameters: { type: "object", properties: {} },
        execute: () => fetch(`${process.env.SCRIPTED_URL}/pause/work`)
          .then(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)),
      });
      """
    And the root has delegated to "near"
    And the root has delegated to "far" as "apart"
    When the user quits
    Then the detached Pi is running
    When work is paused
    And "near" runs "echo $$ > near.pid; sleep 600"
    And "far" makes these calls in one turn:
      | bash   | {"command": "echo $PPID > agent.pid; echo $$ > far.pid; sleep 600"} |
      | freeze | {}                                                                  |
    Then the process in "/work/app/far.pid" is running
    When work resumes
    And the detached Pi is killed
    Then the process in "/work/app/near.pid" is gone
    And the process in "/work/app/agent.pid" is gone
    And the process in "/work/app/far.pid" is gone

  @ISO07 @ISO07.6 @real
  Scenario: A Git that is too old is refused, and the oldest that works is not
    Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the user has the role "writer" with "isolation: worktree"
    And the file "/home/bin/git":
      """
      #!/bin/sh
      case "$*" in *" version") cat /home/bin/version ;; *) PATH=$(cat /home/bin/path) exec git "$@" ;; esac
      """
    And the user runs "chmod +x /home/bin/git; echo $PATH > /home/bin/path"
    And Pi's environment sets PATH to "/home/bin:/usr/bin:/bin"
    And the file "/home/bin/version" holds "git version 2.37.1 (Apple Git-137.1)"
    When the root delegates to "a" as "writer"
    Then the call fails with SUBAGENT_START_FAILED saying "needs Git 2.38 or newer, and this is Git 2.37.1. Ask the user to update"
    And Git has 0 of our branches and 0 worktrees
    When the file "/home/bin/version" holds "git version 2.38.0.windows.1"
    And the root has delegated to "a" as "writer"
    Then Git has 1 of our branches and 1 worktree

  @PLAT01 @PLAT01.4 @real
  Scenario: A worktree can be made with a Git that, as on Windows, takes long paths only if it is told to
    Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the user has the role "writer" with "isolation: worktree"
    And the file "/home/bin/git":
      """
      #!/bin/sh
      case "$*" in *core.longpaths=true*) PATH=$(cat /home/bin/path) exec git "$@" ;; esac
      echo "Filename too long" >&2; exit 128
      """
    And the user runs "chmod +x /home/bin/git; echo $PATH > /home/bin/path"
    And Pi's environment sets PATH to "/home/bin:/usr/bin:/bin"
    When the root has delegated to "a" as "writer"
    And the user runs "rm /home/bin/git"
    Then Git has 1 of our branches and 1 worktree
