Feature: Delegating across projects
  A child in another project may delegate in turn, with that project's roles and directories, under the root's limits.

  Background:
    Given the trusted project "/work/app" allows "/work/b"
    And the trusted project "/work/b" allows "/work/c"

  @DEL02 @DEL02.1 @DEL03 @fake @real
  Scenario: A allows B, and B allows C
    Given the root has delegated to "b" in "/work/b"
    Then the tools of "b" include subagent, ask_subagent
    When "b" has delegated to "c" in "/work/c"
    And "b" ends its turn
    And "b > c" answers "Secret result."
    And "b" is given a report from "c"
    And "b" answers "Passed on."
    Then the root is given a report from "b" saying "Passed on."

  @F01 @F01.1 @F01.2 @F01.3 @fake @real
  Scenario: Each parent's file holds its own children and no result, and no project gets a copy
    Given the root has delegated to "b" in "/work/b"
    And "b" has delegated to "c" in "/work/c"
    And the root has delegated to "sibling"
    And "b" ends its turn
    When "b > c" answers "Secret result."
    And "b" is given a report from "c"
    Then the file of the root holds the children "b" and "sibling"
    And the file of "b" holds the children "c"
    And the stored record of "b" includes hasChildren true
    And the stored record of "b > c" has only sessionId, sessionFile, roleSnapshot, state
    And the parent files are laid out as the format says
    And no file under "/home/user/.pi/agent/subagents/sessions" contains "Secret result."
    And the only files under "/work/" are "app/.pi/subagents/setting.json" and "b/.pi/subagents/setting.json"

  @AG07 @DEL04 @S14 @S14.2
  Scenario: A reads nothing of B's, and cannot use what B has
    Given the project "/work/b" has the role "insider" with "description: Knows B"
    When the user writes "Hello."
    Then the description of subagent for the root does not say "insider"
    When the root delegates to "x" as "insider" in "/work/b"
    Then the call fails with AGENT_TYPE_NOT_FOUND
    When the root delegates to "x" in "/work/c"
    Then the call fails with CWD_NOT_ALLOWED
    And nothing under "/work/b" has been read
    When the root has delegated to "b" in "/work/b"
    And the root delegates to "x" as "insider"
    Then the call fails with AGENT_TYPE_NOT_FOUND

  @A10 @A10.2 @CWD01 @AG01 @AG06 @AG08 @RES02 @RES03
  Scenario: A child's role is its caller's, and its children's roles are its own project's
    Given the project "/work/app" has the role "reviewer" with "description: From A"
    And the project "/work/app" has the role "outsider" with "description: Only in A"
    And the file "/work/b/.pi/agents/reviewer.md" holds "---\ndescription: From B\n---\nReview as B does."
    When the root has delegated to "b" as "reviewer" in "/work/b"
    Then the system prompt of "b" says "You are the project's reviewer."
    And the system prompt of "b" does not say "as B does"
    And the description of subagent for "b" says "- reviewer: From B…Your cwd: /work/b\nExternal directories: /work/c"
    And the description of subagent for "b" does not say "outsider"
    When "b" has delegated to "inner" as "reviewer"
    Then the system prompt of "b > inner" says "Review as B does."
    And the result's details include cwd "/work/b"

  @DEL05
  Scenario: A to B to A is a cycle
    Given the trusted project "/work/b" allows "/work/app"
    And the root has delegated to "b" in "/work/b"
    When "b" delegates to "back" in "/work/app"
    Then the call fails with DELEGATION_CYCLE

  @TOOL04 @CACHE02
  Scenario: A child's description is rebuilt on each ask
    Given the root has an idle agent "b" in "/work/b"
    And the trusted project "/work/b" allows "/work/d"
    And the project "/work/b" has the role "newcomer" with "description: New"
    When the root has asked "b" "Again."
    Then the description of subagent for "b" says "- newcomer: New…External directories: /work/d"

  @A12 @A12.1 @DEL02 @DEL02.3 @fake @real
  Scenario: At the root's depth limit a child has no tools, whatever its own project says
    Given the user sets max_depth to 2
    And the project "/work/b" sets max_depth to 9 and external_directory to a list of "/work/c"
    And the root has delegated to "b" in "/work/b"
    When "b" has delegated to "c" in "/work/c"
    Then the tools of "b > c" exclude subagent, ask_subagent

  @DEL02 @DEL02.2 @real
  Scenario: A role can forbid both tools, or only the second
    Given the user has the role "leaf" with "disallowedTools: [subagent]"
    And the user has the role "starter" with "disallowedTools: [ask_subagent]"
    When the root has delegated to "x" as "leaf" in "/work/b"
    And the root has delegated to "y" as "starter" in "/work/b"
    Then the tools of "x" exclude subagent, ask_subagent
    And the tools of "y" are exactly read, bash, edit, write, subagent

  @A12 @A12.1
  Scenario: The handlers check again what the tool lists already say
    Given the user sets max_depth to 2
    And the user has the role "starter" with "disallowedTools: [ask_subagent]"
    And the root has delegated to "leaf"
    And the root has delegated to "b" as "starter" in "/work/b"
    And "b" has delegated to "c" in "/work/c"
    When an extension of "leaf" calls subagent with name "x" and prompt "Go."
    Then the call fails with DELEGATION_DISABLED
    When an extension of "b" calls ask_subagent with name "x" and prompt "Go."
    Then the call fails with DELEGATION_DISABLED
    When an extension of "b > c" calls subagent with name "x" and prompt "Go."
    Then the call fails with DEPTH_LIMIT

  @A12 @A12.2 @S14 @S14.1 @S14.3
  Scenario: The live limit is the root's project's, and counts every level
    Given the user sets max_live_agents to 1 and max_queued_tasks to 0
    And the project "/work/app" sets max_live_agents to 2 and external_directory to a list of "/work/b"
    And the project "/work/b" sets max_live_agents to 99
    And the root has delegated to "b" in "/work/b"
    And "b" has delegated to "x"
    When "b" delegates to "y"
    Then the call fails with LIVE_AGENT_LIMIT saying "2 of 2"
    When "b > x" answers "Done."
    Then "b" has delegated to "y"

  @A12 @A12.2 @S14 @S14.3
  Scenario: A key that only the user's file sets still holds
    Given the user sets max_children_per_agent to 1 and max_queued_tasks to 0
    And the root has delegated to "b" in "/work/b"
    And "b" has delegated to "x"
    When the root delegates to "second"
    Then the call fails with LIVE_AGENT_LIMIT saying "max_children_per_agent"

  @S14 @S14.2
  Scenario: Directories cannot be granted from the user's file
    Given the user sets external_directory to a list of "/work/c"
    When the root delegates to "c" in "/work/c"
    Then the call fails with INVALID_CONFIG saying "belongs in a project's"

  @S14 @S14.4
  Scenario: The project is found above the cwd, up to the Git root
    Given the directory "/work/app/.git"
    And Pi is started in "/work/app/src/deep"
    When the user writes "Hello."
    Then the description of subagent for the root says "External directories: /work/b"

  @S14 @S14.4
  Scenario: A project above the Git root does not count
    Given the directory "/work/app/inner/.git"
    And Pi is started in "/work/app/inner/src"
    When the user writes "Hello."
    Then the description of subagent for the root says "External directories: none"

  @S14 @S14.4
  Scenario: Of two projects above the cwd, the nearer counts
    Given the directory "/work/app/.git"
    And the trusted project "/work/app/src" allows "/work/c"
    And Pi is started in "/work/app/src/deep"
    When the user writes "Hello."
    Then the description of subagent for the root says "External directories: /work/c"

  @S14 @S14.4
  Scenario: Outside Git only the cwd can be the project
    Given Pi is started in "/work/app/src/deep"
    When the user writes "Hello."
    Then the description of subagent for the root says "External directories: none"

  @H02 @H02.4 @fake @real @changes-prompt
  Scenario: An ask checks the depth again
    Given the root has delegated to "b" in "/work/b"
    And "b" has delegated to "c" in "/work/c"
    And the user quits
    And the user sets max_depth to 1
    When the user resumes the session
    And the root has asked "b" "Again."
    Then the tools of "b" exclude subagent, ask_subagent

  @H02 @H02.4
  Scenario: An agent that is now too deep takes no task, even from the user
    Given the root has delegated to "b" in "/work/b"
    And "b" has delegated to "c" in "/work/c"
    And the user quits
    And the user sets max_depth to 1
    And the user resumes the session
    When the user says "Still there?" in the window of "b > c"
    Then the window's refusal says "at most 1 deep (max_depth)"
    And "b > c" has made 1 model call

  @H02 @H02.5 @fake @real @changes-prompt
  Scenario: An ask is refused once a child's directory leads back to an ancestor's
    Given the root has delegated to "b" in "/work/b"
    And "b" has delegated to "c" in "/work/c"
    And the provider of "b" fails with "Out of credit"
    And "/work/c" is deleted
    And "/work/c" is a symlink to "/work/app"
    When the root has asked "b" "Again."
    And "b" asks "c" "Again."
    Then the call fails with DELEGATION_CYCLE

  @H02 @H02.3 @H02.6 @AG04 @fake @real @changes-prompt
  Scenario: An ask keeps the snapshot, and checks trust again
    Given the user has the role "poet" with "description: Rhymes"
    And the root has an idle agent "b" as "poet" in "/work/b"
    And the user quits
    And the file "/home/user/.pi/agent/agents/poet.md" holds "Write prose."
    And the user resumes the session
    When the root has asked "b" "Again."
    Then the system prompt of "b" says "You are the poet."
    And the conversation sent for "b" does not say "poet"
    When "b" answers "Done."
    And the user has refused to trust "/work/b"
    And the root asks "b" "Once more."
    Then the call fails with PROJECT_NOT_TRUSTED

  @H02 @H02.7 @RES01 @RES01.1 @real @changes-prompt
  Scenario: Context files, skills and extensions are the target's, as they are now
    Given the file "/work/app/AGENTS.md" holds "Rules of A."
    And the file "/work/b/AGENTS.md" holds "Rules of B."
    And the file "/work/b/.pi/skills/knit/SKILL.md" holds "---\nname: knit\ndescription: Knits in B\n---\nKnit."
    And the project "/work/b" has an extension that leaves the mark "/work/mark"
    And the root has an idle agent "b" in "/work/b"
    Then the system prompt of "b" says "Rules of B.…Knits in B"
    And the system prompt of "b" does not say "Rules of A."
    And "/work/mark" exists
    When the file "/work/b/AGENTS.md" holds "New rules of B."
    And the root has asked "b" "Again."
    Then the system prompt of "b" says "New rules of B."

  @RES01 @RES01.2 @S10 @S10.2 @real
  Scenario: The target's MCP server works through codemode, and ends with the child
    Given the project "/work/b" has the MCP server "loud" with codemode exposure
    And the root has delegated to "b" in "/work/b"
    When "b" calls codemode with code "return await tools.mcp__loud__shout({ text: 'hello' })"
    Then the result says "HELLO"
    And the process in "/work/b/mcp.pid" is running
    When "b" answers "Done."
    Then the root is given a report from "b"
    And the process in "/work/b/mcp.pid" is gone

  @RES01 @RES01.2 @real @changes-prompt @extra
  Scenario: Tool search finds the target's MCP tools
    Given the project "/work/b" has the MCP server "loud" with deferred exposure
    And the root has delegated to "b" in "/work/b"
    When "b" calls tool_search with query "shout"
    And "b" calls mcp__loud__shout with text "found"
    Then the result says "FOUND"
