Feature: Collections of roles
  People bring whole collections that were written for other tools, and keep their own roles in dotfiles.

  Background:
    Given the user sets role_dirs to a list of "~/kit"
    And the directory "/home/user/kit"

  Rule: A role answers to its name key too

    @IN03 @IN03.1
    Scenario: By itself or after its folder's name, in any letter case, and with no warning
      Given the file "/home/user/kit/billing/agents/auditor.md" holds "---\nname: Billing-Auditor\n---\nFor bills."
      And the file "/home/user/kit/access/agents/auditor.md" holds "---\nname: access-auditor\n---\nFor access."
      When the root has delegated to "a" as "billing-auditor"
      And the root has delegated to "b" as "access:Access-Auditor"
      Then the system prompt of "a" says "For bills."
      And the system prompt of "b" says "For access."
      And what the user was told is empty

    @IN03 @IN03.1 @RF01 @RF01.8
    Scenario: A file of that id comes first, and the user is told
      Given the user has the role "critic" with "name: review"
      When the root has delegated to "a" as "review"
      Then the stored record of "a" includes roleSnapshot.id "review"
      And what the user was told says 'critic.md: its name "review" belongs to another role, so call it as "critic"'

    @IN03 @IN03.1
    Scenario: A refused file keeps its name from a role of lower rank
      Given the file "/home/user/kit/wide.md" holds "---\nname: auditor\n---\nDo anything."
      And the user has the role "strict" with "name: auditor\ntools: Bash(git diff:*)"
      When the root delegates to "a" as "auditor"
      Then the call fails with INVALID_AGENT_DEFINITION saying "strict.md"

  Rule: A large collection costs no other role its description

    Background:
      Given the user sets role_dirs to a list of "~/kit", "~/team"
      And the directory "/home/user/kit" has 200 more role files
      And the file "/home/user/kit/dba.md" holds "---\ndescription: Tunes slow Postgres queries\ntools: read\n---"
      And the file "/home/user/team/scout.md" holds "---\ndescription: Looks ahead\n---"
      And the user has the role "mine" with "description: {500 × My }own role."

    @IN03 @IN03.2 @fake @real
    Scenario: A collection that is too large is listed by name, and the other roles are described
      When the user writes "Hello."
      Then the description of subagent for the root says:
        | - implement: Changes code on its own Git branch, so that several can edit and test at once |
        | My own role.                                                                               |
        | - scout: Looks ahead                                                                       |
        | agent_type "?WORDS"…dba, role-0, …role-199                                                 |
      And the description of subagent for the root does not say "Postgres"
      And the description of subagent for the root has under 6600 characters

    @IN03 @IN03.2 @fake @real
    Scenario: The model looks a role up, which starts nothing
      When the root delegates to "a" as "?postgres tuning"
      Then the result says "- dba: Tunes slow Postgres queries (cannot run commands)"
      And the result does not say "role-1"
      And the store holds 0 histories
      When the root delegates to "a" as "?role-17"
      Then the result says "- role-17: Specialist number 17"
      When the root delegates to "a" as "?zebras"
      Then the result says "No role matches"

  Rule: What is no role is skipped, and listed

    @IN03 @IN03.3
    Scenario: A collection's documents, and a folder among the user's own roles
      Given the file "/home/user/kit/ARCHITECTURE.md" holds "# How the kit is built"
      And the file "/home/user/kit/ROADMAP.md" holds "---\nupdated: 2026\n---\nPlans."
      And the file "/home/user/kit/guide.md" holds "---\ntitle: A guide\n---\nRead on."
      And the file "/home/user/kit/web/notes.md" holds "Some notes."
      And the file "/home/user/kit/QA.md" holds "---\ndescription: Tests\n---\nTest."
      And the file "/home/user/.pi/agent/agents/old/scout.md" holds "Scout."
      When the root delegates to "a" as "architecture"
      Then the call fails with AGENT_TYPE_NOT_FOUND saying "Use one of: explore, general, implement, review, qa."
      And what the user was told is empty
      When the user writes "/agents roles"
      Then what the user was told says:
        | /home/user/kit/ARCHITECTURE.md\n  skipped: its frontmatter has no name or description |
        | /home/user/kit/ROADMAP.md\n  skipped                                                  |
        | /home/user/kit/guide.md\n  skipped                                                    |
        | /home/user/kit/web/notes.md\n  skipped: it has no frontmatter                         |
        | /home/user/.pi/agent/agents/old\n  skipped: …role_dirs                                |

  Rule: The user's own folders may hold links to anywhere

    Background:
      Given the file "/home/user/dotfiles/scout.md" holds "From the dotfiles."

    @IN03 @IN03.4 @fake @real @extra
    Scenario Outline: A link in <folder> is followed
      Given the user sets role_dirs to a list of "~/.claude/agents"
      And the directory "/home/user/.claude/agents"
      And "/home/user/<folder>/scout.md" is a symlink to "/home/user/dotfiles/scout.md"
      When the root has delegated to "a" as "scout"
      Then the system prompt of "a" says "From the dotfiles."

      Examples:
        | folder           |
        | .pi/agent/agents |
        | .claude/agents   |

    @IN03 @IN03.4
    Scenario Outline: One in <folder>, which someone else may have put there, is not
      Given the user has trusted "/work/app"
      And "<folder>/scout.md" is a symlink to "/home/user/dotfiles/scout.md"
      When the root delegates to "a" as "scout"
      Then the call fails with INVALID_AGENT_DEFINITION saying "symlink to a file outside"

      Examples:
        | folder               |
        | /work/app/.pi/agents |
        | /home/user/kit       |

  Rule: A description runs on until the next key

    @IN03 @IN03.5
    Scenario Outline: A description runs on through <what>
      Given the file "/home/user/kit/r.md" holds '---\ndescription: Greets.<rest>\ncolor: blue\ntools: Read\n---'
      When the root has delegated to "a" as "r"
      Then the stored record of "a" includes roleSnapshot.description "Greets. <read>" and roleSnapshot.tools listing "read"

      Examples:
        | what               | rest                                                                              | read                                                                        |
        | prose              | \nUse it often.\n\nIt is polite.                                                  | Use it often. It is polite.                                                 |
        | a list of dialogue | \nExamples:\n- User: Hi\n  Assistant: Hello\n\n- User: Bye                        | Examples: - User: Hi Assistant: Hello - User: Bye                           |
        | bare dialogue      | \n\nContext: A guest\nuser: Hi\nassistant: Hello\nuser: Bye                       | Context: A guest user: Hi assistant: Hello user: Bye                        |
        | tags in mid-line   | \nExamples: <example>Context: A guest\nguest: Hi\n</example> And a last word.     | Examples: <example>Context: A guest guest: Hi </example> And a last word.   |

    @IN03 @IN03.5
    Scenario Outline: A mistyped limit never vanishes into it
      Given the file "/home/user/kit/r.md" holds '---\ndescription: Greets.\n<line>\n---'
      When the root delegates to "a" as "r"
      Then the call fails with INVALID_AGENT_DEFINITION

      Examples:
        | line                  |
        | disallowedTools Write |
        | - tools: read         |
        | tools = read          |
        | <<: {tools: read}     |

  Rule: More keys of Claude Code are read

    @IN03 @IN03.6 @fake @real
    Scenario: In a collection, both tool lists mean the first less the second
      Given the file "/home/user/kit/r.md" holds "---\ntools: Read, Write, Bash\ndisallowedTools: Write\n---"
      And the user has the role "mine" with "tools: Read, Write\ndisallowedTools: Write"
      When the user writes "/agents roles"
      Then what the user was told says "Tools: read, bash"
      When the root delegates to "a" as "mine"
      Then the call fails with INVALID_AGENT_DEFINITION saying "exclude each other"

    @IN03 @IN03.7
    Scenario: omitClaudeMd leaves out the context files, and mcpServers gets a warning
      Given the file "/home/user/kit/r.md" holds "---\nomitClaudeMd: true\nmcpServers:\n  - docs:\n      command: npx\n---"
      When the root has delegated to "a" as "r"
      Then the stored record of "a" includes roleSnapshot.contextFiles false
      And what the user was told says 'r.md: its "mcpServers" are not started'

    @IN03 @IN03.8 @real
    Scenario: A model's name may end in the size of its context
      Given the scripted provider offers "large" and "claude-opus-5"
      And the file "/home/user/kit/deep.md" holds "---\nmodel: opus[1m]\n---"
      And the file "/home/user/kit/wide.md" holds "---\nmodel: sonnet[1M]\n---"
      When the root has delegated to "a" as "deep"
      And the root has delegated to "b" as "wide"
      Then "a" uses the model "claude-opus-5" with thinking off
      And "b" uses the model "large" with thinking medium

  Rule: Listing a project's folder asks for its trust then

    Background:
      Given the file "/work/app/.claude/agents/scout.md" holds "---\ndescription: Looks ahead\n---"

    @IN03 @IN03.9 @fake @real
    Scenario: After a yes its roles are there
      When the user writes "/agents settings role_dirs .claude/agents"
      Then the user is asked "Trust this folder…/work/app"
      When the user chooses "Trust for this session"
      And the user writes "/agents roles"
      Then what the user was told says "Looks ahead"

    @IN03 @IN03.9
    Scenario: After a no, the list of roles says why they are missing
      Given the user writes "/agents settings role_dirs .claude/agents"
      And the user chooses "Do not trust"
      When the user writes "/agents roles"
      Then what the user was told says "general  (built in)…/work/app is not trusted"
      And what the user was told does not say "Looks ahead"
