Feature: Delegating a task
  The root's model hands a task to a named agent and carries on. The result comes back by itself.

  @A01 @A01.1 @A01.2 @RP02 @fake @real
  Scenario: The call returns while the child still works, and its report wakes the root
    When the root delegates "Count the tests." to "counter"
    Then the call succeeds
    And the conversation sent for "counter" says "Count the tests."
    And the root has no report from "counter"
    When "counter" answers "There are 42."
    Then the root is given a report from "counter" saying "There are 42."
    And reports have cost the root 1 model call

  @A02 @A02.1 @A02.2 @real
  Scenario: With no settings the model gets two tools, at a small cost
    When the user writes "Hello."
    Then the tools of the root are exactly read, bash, edit, write, subagent, ask_subagent
    And subagent takes name, prompt, agent_type, thinking, cwd, model, base and requires name, prompt
    And ask_subagent takes name, prompt, isSteer and requires name, prompt
    When Pi's settings include packages listing nothing
    And the user opens another session in a second window
    And the user writes "Hello."
    Then the first window's request has at most 3000 characters more than the second's

  @P03 @P03.3 @CWD01 @TOOL07 @TOOL07.1 @fake @real @extra
  Scenario: The result names the agent, its role, its directory and the status
    When the root delegates to "scout" as "explore"
    Then the result says "- scout (role: explore): running"
    And the result's details are:
      """
      {
        "ok": true, "name": "scout", "agent_type": "explore", "cwd": "/work/app",
        "status": "submitted", "thinking": "medium",
        "delegation_status": {
          "activeDirectSubagents": [{ "name": "scout", "agentType": "explore" }],
          "activeDirectSubagentCount": 1,
          "directSubagents": [{ "name": "scout", "agentType": "explore", "state": "running" }],
          "directSubagentCount": 1, "omittedCount": 0, "liveAgents": 1, "maxLiveAgents": 8
        }
      }
      """

  @TOOL07 @TOOL07.2
  Scenario: A busy agent and a full tree both answer with the status
    Given the user sets max_live_agents to 1 and max_queued_tasks to 0
    And the root has delegated to "a"
    When the root asks "a" "More."
    Then the call fails with SUBAGENT_BUSY saying "- a (role: general): running"
    And the result's details include delegation_status.activeDirectSubagentCount 1
    When the root delegates to "b"
    Then the call fails with LIVE_AGENT_LIMIT saying "1 of 1"
    And the result's details include delegation_status.liveAgents 1 and delegation_status.maxLiveAgents 1

  @P03 @P03.1 @P03.3
  Scenario: Every status list gives each agent's role, and counts what it lists
    Given the user sets max_live_agents to 2 and max_queued_tasks to 0
    And the root has an idle agent "mapper" as "explore"
    And the root has delegated to "fixer"
    When the root delegates to "scout" as "explore"
    Then the result says "Your subagents: 3, 2 running\n- fixer (role: general): running\n- scout (role: explore): running\n- mapper (role: explore): done\nLive agents in the whole tree: 2 of 2"
    When the root steers "scout" with "Left."
    Then the result says "Steer queued…- fixer (role: general): running\n- scout (role: explore): running\n- mapper (role: explore): done"
    When the root asks "mapper" "Again."
    Then the call fails with LIVE_AGENT_LIMIT saying "- fixer (role: general): running\n- scout (role: explore): running\n- mapper (role: explore): done"
    When "fixer" answers "Fixed."
    Then the root is given a report from "fixer" saying "Your subagents: 3, 1 running\n- scout (role: explore): running\n- mapper (role: explore): done\n- fixer (role: general): done"
    And the report's details include {"delegation_status": {"activeDirectSubagents": [{"name": "scout", "agentType": "explore"}], "activeDirectSubagentCount": 1}}
    And the report's details include {"delegation_status": {"directSubagents": [{"agentType": "explore"}, {"agentType": "general"}, {"agentType": "explore"}], "directSubagentCount": 3}}

  @P03 @P03.4
  Scenario: The count of live agents says how many are still opening
    Given the user sets max_live_agents to 2
    And the root delegates to "a", "working" and "next" in one turn
    And opening is paused
    When "a" answers "Done."
    Then the root is given a report from "a" saying "Your subagents: 3, 2 running…2 of 2, including 1 still opening"
    When opening resumes
    And the root steers "next" with "Left."
    Then the result says "2 of 2"
    And the result does not say "opening"

  @P01 @P01.1 @P01.2 @P01.3 @TOOL06 @TOOL06.1 @TOOL06.2
  Scenario: The descriptions say how to work with subagents
    When the user writes "Hello."
    Then the description of subagent for the root says:
      | works in the background and reports by itself                                            |
      | Start independent tasks in one turn                                                      |
      | keep them from overlapping                                                               |
      | Don't poll or redo them                                                                  |
      | Hold your final answer until the relevant reports are in                                 |
      | For related follow-up work, prefer ask_subagent to reuse a directly owned idle subagent. |
      | At most 8 agents in the whole tree                                                       |
    But the description of subagent for the root does not say "teer"
    And the description of subagent for the root does not say "not create"
    And the description of subagent for the root does not say "n't create"
    And the description of ask_subagent for the root says "by name…isSteer: true"
    When the root delegates to "a"
    Then the result says 'ask_subagent with name "a" and isSteer: true'

  @TOOL01
  Scenario: The description lists the caller's roles, without their prompts
    Given the user has the role "reviewer" with "description: Reviews a diff"
    When the user writes "Hello."
    Then the description of subagent for the root says "- explore: Searches…- general: …- reviewer: Reviews a diff"
    But the description of subagent for the root does not say "You are the reviewer"

  @TOOL05 @TOOL05.1 @TOOL05.2
  Scenario: The description stays the same while agents come and go, and is not stored
    Given the root has an idle agent "a"
    And the user has the role "late" with "description: Added in mid-session"
    And the root has delegated to "b"
    Then the root has always been sent the same system prompt and tools
    And no file under "/home/user/.pi/agent/subagents" contains "prefer ask_subagent"

  @ENV03 @ENV03.1 @fake @real @extra
  Scenario: Empty optional arguments count as omitted
    When the root calls subagent with {"name": "a", "prompt": "Go.", "agent_type": "", "thinking": null, "cwd": ""}
    Then the result's details include ok true, agent_type "general", thinking "medium" and cwd "/work/app"

  @ENV03 @ENV03.2
  Scenario Outline: Bad arguments are refused, and take no name
    When the root calls <tool> with <arguments>
    Then the call fails with INVALID_ARGUMENT saying '<message>'
    When the root delegates to "a"
    Then the result's details include ok true and delegation_status.liveAgents 1

    @fake @real @extra
    Examples: Where Pi alone would coerce or pass them
      | tool         | arguments                                          | message                       |
      | subagent     | {"name": null, "prompt": "Go."}                    | "name" is required            |
      | ask_subagent | {"id": "a", "prompt": "Go."}                       | use "name"                    |
      | subagent     | {"name": "a", "prompt": "Go.", "thinking": "lots"} | one of off, low, medium, high |

    Examples: Others
      | tool         | arguments                                        | message                  |
      | subagent     | {"name": "  ", "prompt": "Go."}                  | "name" is required       |
      | subagent     | {"name": "a", "prompt": ""}                      | "prompt" is required     |
      | subagent     | {"name": "a"}                                    | "prompt" is required     |
      | subagent     | {"name": {"first": "a"}, "prompt": "Go."}        | "name" must be text      |
      | subagent     | {"name": "a", "prompt": "Go.", "wait": true}     | Unknown argument "wait"  |
      | ask_subagent | {"name": "a", "prompt": "Go.", "isSteer": "hm"}  | must be true or false    |

  @ENV03 @ENV03.2
  Scenario Outline: A name or a prompt past its limit is refused
    When the root calls subagent with <arguments>
    Then the call fails with INVALID_ARGUMENT saying "at most <limit> characters"

    Examples:
      | arguments                                | limit   |
      | {"name": "{1001 × x}", "prompt": "Go."}  | 1000    |
      | {"name": "a", "prompt": "{1000001 × x}"} | 1000000 |

  @C02 @C02.4 @fake @real @extra
  Scenario: A root that is not saved cannot have agents
    Given Pi is started with "--no-session"
    And the root is busy
    When the root delegates to "a"
    Then the conversation sent for the root says "ROOT_SESSION_NOT_PERSISTENT…without --no-session"
