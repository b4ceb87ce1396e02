Feature: One journey through the real TUI

  @G01 @U01 @U01.1 @real @tui @process @main
  Scenario: A lead in another project has its role's tools, and its child is steered while it asks for permission
    Given Pi's example "permission-gate.ts" is copied to "/home/user/.pi/agent/extensions/gate.ts"
    And the trusted project "/work/app" allows "/work/lib"
    And the project "/work/app" has the role "lead" with "disallowedTools: [bash, write]"
    And the file "/work/lib/build/old.o" holds "stale"
    When the root has delegated to "lead" as "lead" in "/work/lib"
    Then the tools of "lead" are exactly read, edit, subagent, ask_subagent
    When "lead" has delegated to "cleaner"
    And "lead > cleaner" runs "rm -rf build"
    Then the screen says "[subagent: lead > cleaner]…rm -rf build…Allow?"
    When "lead" steers "cleaner" with "Then rebuild."
    And the user presses the key Enter
    Then the conversation sent for "lead > cleaner" says "Then rebuild."
    And "/work/lib/build" does not exist

  @G01 @U11 @U11.1 @real @tui @process @extra
  Scenario: The widget shows a grandchild's command, and a quit ends it
    Given the trusted project "/work/app" allows "/work/lib"
    And the project "/work/app" has the role "lead" with "disallowedTools: [bash, write]"
    And the root has delegated to "lead" as "lead" in "/work/lib"
    And "lead" has delegated to "cleaner"
    When "lead > cleaner" runs "echo $$ > pid; sleep 600"
    And the process in "/work/lib/pid" is running
    Then the screen says "lead[2]…cleaner[1]…bash echo $$ > pid"
    When the user quits
    Then the process in "/work/lib/pid" is gone
    And the store has "lead > cleaner" as interrupted
    And the lock is free
