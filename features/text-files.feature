@SAFE06
Feature: Files as people save them, and commands in their own shell

  Rule: A file that is not UTF-8 is refused by name, and never rewritten

    @SAFE06.1 @fake @real @changes-prompt
    Scenario: A role and a setting file in Windows-1252
      Given the probe extension is installed
      And the user has the role "tester" with "verify: ./vérifier"
      And "/home/user/.pi/agent/agents/tester.md" is saved as Windows-1252
      When the root delegates to "a" as "tester"
      Then the call fails with INVALID_AGENT_DEFINITION saying "tester.md: it is not UTF-8 text; save it as UTF-8"
      When the user sets worktree_setup to "./préparer"
      And "/home/user/.pi/agent/subagents/setting.json" is saved as Windows-1252
      And the user writes "/agents settings max_depth 2"
      Then what the user was told says "Nothing was changed…setting.json: it is not UTF-8 text"
      And that file is left as it was
      When the user writes "/reload"
      And the root delegates to "b"
      Then the call fails with INVALID_CONFIG saying "setting.json: it is not UTF-8 text"

    @SAFE06.1 @real @extra
    Scenario: An include file in Windows-1252 has nothing copied, not even what is copied by default
      Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
      And the file "/work/app/.git/info/exclude" holds ".env"
      And the file "/work/app/.env" holds "KEY=1"
      And the file "/work/app/.worktreeinclude" holds "données\n"
      And "/work/app/.worktreeinclude" is saved as Windows-1252
      And the root has delegated to "a" as "implement"
      When "a" runs "cat .env"
      Then the result says "No such file"
      When "a" answers "Done."
      Then the root is given a report from "a" saying ".worktreeinclude…it is not UTF-8 text"
      And that file is left as it was

  Rule: A setting file may be empty, or have comments and trailing commas

    @SAFE06.2
    Scenario Outline: A setting file with <what> loads
      Given the file "/home/user/.pi/agent/subagents/setting.json" holds '<content>'
      When the user writes "Hello."
      Then the description of subagent for the root says "At most <limit> agents"
      And what the user was told is empty

      Examples:
        | what             | content                                                      | limit |
        | nothing in it    |                                                              | 8     |
        | only a comment   | // Nothing yet\n                                             | 8     |
        | a trailing comma | {"max_live_agents": 3, "fallback_models": ["small",],}       | 3     |
        | comments         | {\n// "max_live_agents": 2,\n"max_live_agents": /* few */ 3} | 3     |

    @SAFE06.2 @fake @real
    Scenario: A change of a setting keeps the comments
      Given the file "/home/user/.pi/agent/subagents/setting.json":
        """
        {
          // A small machine
          "max_live_agents": 3, // for now
        }
        """
      When the user writes "/agents settings max_depth 2"
      And the user writes "Hello."
      Then the description of subagent for the root says "At most 3 agents"
      And the file "/home/user/.pi/agent/subagents/setting.json" is:
        """
        {
          // A small machine
          "max_live_agents": 3, // for now
          "max_depth": 2,
        }
        """

  Rule: The user's commands run in the shell that Pi's bash tool would use

    @SAFE06.3 @real
    Scenario: worktree_setup and verify use shellPath and shellCommandPrefix
      Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
      And the file "/home/user/my-shell":
        """
        #!/bin/sh
        SHELL_USED=mine exec bash "$@"
        """
      And the user runs "chmod +x /home/user/my-shell"
      And Pi's settings include shellPath "~/my-shell" and shellCommandPrefix "PREFIX=prefixed"
      And the user sets worktree_setup to "echo set up by $SHELL_USED, $PREFIX >> /work/log"
      And the user has the role "checked" with "extends: implement\nverify: echo verified by $SHELL_USED, $PREFIX >> /work/log"
      And the root has delegated to "a" as "checked"
      When "a" answers "Done."
      Then the file "/work/log" says "set up by mine, prefixed\nverified by mine, prefixed"
