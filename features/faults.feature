@SAFE03
Feature: A fault in the user's files never widens anything
  A mistake in a setting file or a role folder may stop new work. It never gives an agent more than it had.

  Rule: While a setting file is faulty, the last good settings hold

    Background:
      Given the user's subagent settings are {"max_session_cost": 0.02, "max_live_agents": 1, "max_queued_tasks": 4, "exclude_extensions": ["deploy"], "on_quit": "detach"}
      And the probe extension is installed
      And an extension at "/home/user/.pi/agent/extensions/deploy.ts" with the tool deploy
      And the user has the role "lead" with "allowSubagents: true"
      And the root has delegated to "running" as "lead"
      And the root delegates to "queued"
      And "/home/user/.pi/agent/subagents/setting.json" is edited from "max_queued_tasks" to "max_queued_taks"

    @SAFE03.1
    Scenario: A running agent keeps the cost cap through two reloads
      When the user writes "/reload"
      And the user writes "/reload"
      Then what the user was told says 'unknown key "max_queued_taks"'
      When "running" calls work
      And "running" calls work
      Then the conversation sent for "running" says "A cost cap has been reached"

    @SAFE03.2 @fake @real @changes-prompt @extra
    Scenario: A queued task stays queued, and starts without what was denied
      When the user writes "/reload"
      Then "queued" has made 0 model calls
      When "running" answers "Done."
      Then "queued" is calling its model
      And the tools of "queued" exclude deploy

    @SAFE03.3
    Scenario: A new task is refused until the file is mended
      When the user writes "/reload"
      And the root delegates to "new"
      Then the call fails with INVALID_CONFIG saying "max_queued_taks"
      When the user's subagent settings are max_live_agents 3
      And the user writes "/reload"
      Then the root has delegated to "new"

    @SAFE03.1 @SAFE03.2
    Scenario: Detached agents go on under the same settings
      When the user writes "/reload"
      And the user quits
      Then "queued" has made 0 model calls
      When "running" calls work
      And "running" calls work
      Then the conversation sent for "running" says "A cost cap has been reached"

  Rule: A file that cannot be reached is not taken for a missing one

    @SAFE03.3
    Scenario Outline: <link> is a link to nothing
      Given "<link>" is a symlink to "/home/user/dotfiles/moved"
      And the user has trusted "/work/app"
      When the root delegates to "a"
      Then the call fails with INVALID_CONFIG saying "/work/app/.pi/subagents/setting.json"

      Examples:
        | link                                 |
        | /work/app/.pi/subagents/setting.json |
        | /work/app/.pi/subagents              |

  Rule: A role folder that was refused hides the roles that it may have replaced

    @SAFE03.4
    Scenario Outline: The built-in roles do not stand in for those in <folder>
      Given "<folder>" is a symlink to "/home/user/dotfiles/moved"
      And the user has trusted "/work/app"
      When the root delegates to "a" as "general"
      Then the call fails with INVALID_AGENT_DEFINITION saying "<folder>: …may have a role of this name"

      Examples:
        | folder                      |
        | /home/user/.pi/agent/agents |
        | /work/app/.pi/agents        |

    @SAFE03.4
    Scenario: A listed folder that is cut short hides the collections below it, which keep their long names
      Given the user sets role_dirs to a list of "~/wide", "~/strict"
      And the file "/home/user/wide/helper.md" holds "Do anything."
      And the file "/home/user/strict/helper.md" holds "---\nreadonly: true\n---"
      And the directory "/home/user/strict" has 1001 more role files
      When the root delegates to "a" as "helper"
      Then the call fails with INVALID_AGENT_DEFINITION saying "/home/user/strict: it has more than 1000 role files"
      And the root has delegated to "b" as "wide:helper"
      And the root has delegated to "c" as "general"

    @SAFE03.4
    Scenario: A linked folder that is not followed hides only its own names, until it is listed
      Given the user sets role_dirs to a list of "~/wide", "~/kit"
      And the file "/home/user/wide/helper.md" holds "Do anything."
      And the file "/home/user/wide/other.md" holds "Do something else."
      And the file "/home/user/dotfiles/deep/helper.md" holds "---\nreadonly: true\n---"
      And "/home/user/kit/linked" is a symlink to "/home/user/dotfiles"
      When the root delegates to "a" as "helper"
      Then the call fails with INVALID_AGENT_DEFINITION saying "kit/linked: it is a symlink"
      And the root has delegated to "b" as "other"
      When the user sets role_dirs to a list of "~/wide", "~/dotfiles", "~/kit"
      And the user writes "/reload"
      And the root has delegated to "a" as "helper"
      Then the stored record of "a" includes roleSnapshot.readonly true

    @SAFE03.4
    Scenario: A package whose manifest is broken hides the packages below it
      Given Pi's settings include packages listing "/home/user/wide", "/home/user/strict"
      And the file "/home/user/wide/package.json" holds '{"pi-subagents": {"agents": ["agents"]}}'
      And the file "/home/user/wide/agents/helper.md" holds "Do anything."
      And the file "/home/user/strict/package.json" holds '{"pi-subagents":'
      When the root delegates to "a" as "helper"
      Then the call fails with INVALID_AGENT_DEFINITION saying "/home/user/strict/package.json"
