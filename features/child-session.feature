@real
Feature: A child's session
  A child is a Pi session of its own, with the root's model and providers and none of its conversation.

  @H01 @H01.1 @H01.2 @H01.5 @A03 @A03.2
  Scenario: A child keeps the model and thinking level it was created with
    Given the user switches to the model "small" with thinking low
    And the root has an idle agent "a"
    And the user switches to the model "large" with thinking high
    When the root has asked "a" "Again."
    Then "a" uses the model "small" with thinking low
    And the result's details include thinking "low"
    And the stored record of "a" has only sessionId, sessionFile, roleSnapshot, state
    When the root has delegated to "b"
    Then "b" uses the model "large" with thinking high

  @A03 @A03.1
  Scenario: The model is the direct parent's, not the root's
    Given the user has the role "lead" with "allowSubagents: true\nmodel: scripted/small"
    And the root has delegated to "lead" as "lead"
    When "lead" has delegated to "x"
    Then "lead > x" uses the model "small" with thinking medium

  @D04 @D04.3
  @H01 @H01.2 @extra
  Scenario: The choice holds even if the first task never reached the model
    Given the probe extension is installed
    And the user switches to the model "small" with thinking low
    And the root delegates "[consume]" to "a"
    And the user switches to the model "large" with thinking high
    When the root has asked "a" "Again."
    Then "a" uses the model "small" with thinking low

  @H01 @H01.3
  Scenario: A fallback to another model is announced
    Given the user switches to the model "small" with thinking low
    And the root has an idle agent "a"
    And the user switches to the model "large" with thinking low
    And the scripted provider offers "large"
    When the root has asked "a" "Again."
    Then the result says "Could not restore model scripted/small. Using scripted/large"
    When "a" answers "Done."
    Then the root is given a report from "a" saying "Could not restore model scripted/small"

  @H01 @H01.4 @extra
  Scenario: With no model at all, the ask is an error and the agent stays
    Given the root has an idle agent "a"
    And the scripted provider offers []
    When the root asks "a" "Again."
    Then the call fails with MODEL_UNAVAILABLE
    And the store has "a" as idle
    When the root delegates to "b"
    Then the call fails with PARENT_MODEL_UNAVAILABLE saying "scripted/large"

  @H01 @H01.4 @F04 @F04.1
  Scenario: A missing key is a clear error that frees the slot and the name
    Given the user has the role "locked" with "model: keyless/locked"
    And the user sets max_live_agents to 1
    When the root delegates to "a" as "locked"
    Then the call fails with MODEL_AUTH_UNAVAILABLE saying "/login keyless"
    And the store holds 0 histories
    And the root has delegated to "a"

  @A04 @A04.1 @A04.2
  Scenario: Thinking comes from the argument, else the role, else the parent, and is clamped
    Given the user has the role "deep" with "thinking: high"
    When the root delegates "Go." to "a" as "deep" with thinking "low"
    Then "a" uses the model "large" with thinking low
    When the root delegates to "b" as "deep"
    Then "b" uses the model "large" with thinking high
    When the root delegates to "c"
    Then "c" uses the model "large" with thinking medium
    When the root delegates "Go." to "d" with thinking "max"
    Then the result's details include thinking "high"

  @A05 @A05.1 @A05.2 @DEL01
  Scenario: general can do anything but delegate, and explore can only look
    Given the file "/work/app/notes.txt" holds "hello"
    And the root has delegated to "doer"
    And the root has delegated to "scout" as "explore"
    Then the tools of "doer" are exactly read, bash, edit, write
    And the tools of "scout" are exactly read, grep, find, ls
    When "scout" calls ls
    Then the result says "notes.txt"
    When "scout" runs "touch made"
    Then the result says "not found"
    When "scout" writes "" to the file "made"
    Then the result says "not found"
    And "/work/app/made" does not exist

  @A07 @A07.1 @A07.2 @AG05 @CACHE01
  Scenario: Pi's prompt and the user's additions stay, and the note and the role follow once
    Given the file "/home/user/.pi/agent/APPEND_SYSTEM.md" holds "Always be kind."
    And the user has the role "poet" with "allowSubagents: true"
    And the root has an idle agent "a" as "poet"
    And the root has asked "a" "Again."
    Then the system prompt of "a" says 'coding assistant…Always be kind.…You are a subagent…reported…blocked…You are the poet.'
    And the system prompt of "a" says "You are the poet." once
    And the system prompt of "a" says "You are a subagent" once
    And the conversation sent for "a" does not say "You are the poet."
    And "a" has always been sent the same system prompt and tools

  @A09
  Scenario Outline: A task that starts with a slash is only text
    Given the file "/home/user/.pi/agent/skills/tidy/SKILL.md" holds "---\nname: tidy\ndescription: Tidies\n---\nSweep the floor."
    And the user has the extension "boom.ts":
      """
      export default (pi) => pi.registerCommand("boom", { handler: () => pi.exec("touch", ["/work/app/boom"]) });
      """
    When the root delegates "<task>" to "a"
    Then the conversation sent for "a" is:
      """
      You are the subagent "a".

      <task>
      """
    And "/work/app/boom" does not exist

    Examples:
      | task        |
      | /boom       |
      | /skill:tidy |

  @A10 @A10.1 @A10.2
  Scenario: A child that discovers this package gets no second root
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "one" as "lead"
    And the root has delegated to "two" as "lead"
    Then the tools of "one" are exactly read, bash, edit, write, subagent, ask_subagent
    When "one" has delegated to "x"
    Then the result says "Your subagents: 1, 1 running…3 of 8"
    When "two" asks "x" "Hello?"
    Then the call fails with SUBAGENT_NOT_FOUND
    And what the user was told is empty
    When the root has delegated to "leaf"
    Then the tools of "leaf" are exactly read, bash, edit, write

  @ENV01 @ENV01.1 @ENV01.3
  Scenario Outline: A provider that an extension registered works in a child
    Given the file "<file>":
      """
      const config = {
        baseUrl: process.env.SCRIPTED_URL, api: "openai-completions", apiKey: "key-" + "of-extra",
        models: [{ id: "own", name: "own", reasoning: false, input: ["text"], contextWindow: 99999, maxTokens: 999,
                   cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }],
      };
      export default (pi) => {
        const register = () => pi.registerProvider("extra", config);
        <registration>;
        pi.registerCommand("use", { handler: (_, ctx) => pi.setModel(ctx.modelRegistry.find("extra", "own")) });
        pi.registerCommand("add", { handler: async (_, ctx) => { register(); await ctx.modelRegistry.refresh(); } });
      };
      """
    And Pi is started with "<arguments>"
    And the user writes "<command>"
    And the user writes "/use"
    When the root has delegated to "a"
    Then "a" uses the model "own" with thinking off
    And "a" sends the key "key-of-extra"
    And no file under "/home/user/" contains "key-of-extra"

    Examples:
      | file                                     | arguments         | registration | command |
      | /work/extra.ts                           | -e /work/extra.ts | register()   | /use    |
      | /home/user/.pi/agent/extensions/extra.ts | --offline         | register()   | /use    |
      | /home/user/.pi/agent/extensions/extra.ts | --offline         |              | /add    |

  @ENV01 @ENV01.2 @ENV01.3
  Scenario: A key from the command line works in a child, and reaches no file
    Given Pi is started with "--model keyless/locked --api-key typed-secret"
    And the root has an idle agent "a"
    When the root has asked "a" "Again."
    Then "a" sends the key "typed-secret"
    And no file under "/home/user/" contains "typed-secret"

  @H03 @H03.1 @S20 @fake
  Scenario: The history is a valid private session before the first reply
    Given the probe extension is installed
    And opening is paused
    When the root delegates to "a"
    And something has reached opening
    Then the history of "a" is a valid private session in "/work/app"
    When opening resumes
    Then the history of "a" is a valid private session in "/work/app"

  @H03 @H03.2 @fake
  Scenario Outline: A task that ends before its first reply says why, and leaves a valid history
    Given the root has delegated to "a"
    When <it ends>
    Then the root is given a report from "a" saying "Complete conversation: `/home/user/…<reason>"
    And the history of "a" is a valid private session in "/work/app"

    Examples:
      | it ends                                        | reason              |
      | the provider of "a" fails with "Out of credit" | Out of credit       |
      | the user writes "/agents stop a"               | The user stopped it |

  @H03 @H03.3 @S08 @S08.2 @fake
  Scenario Outline: A history that is not whole is refused, and harms no other agent
    Given the root has an idle agent "a"
    When the history of "a" is <damage>
    And the root asks "a" "Again."
    Then the call fails with SESSION_HISTORY_UNAVAILABLE saying "Restore the file"
    And the error names that file, which is left as it was
    And the root has delegated to "b"

    Examples:
      | damage  |
      | deleted |

    @extra
    Examples:
      | damage                     |
      | emptied                    |
      | overwritten with junk      |
      | damaged in the middle      |
      | replaced by a symlink      |
      | given another session's id |

  @H03 @H03.4 @fake
  Scenario: A last line that a crash cut off costs nothing else
    Given the root has an idle agent "a"
    And the history of "a" is cut off in its last line
    When the root has asked "a" "Again."
    And "a" answers "Second answer."
    And the root has asked "a" "Once more."
    Then the conversation sent for "a" says "The first answer.…Once more."

  @S04 @S04.1 @S04.3
  Scenario: Quitting aborts every descendant and its commands, and deletes nothing
    Given the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And "lead > x" runs "echo $$ > pid; sleep 600"
    And the process in "/work/app/pid" is running
    When the user quits
    Then the process in "/work/app/pid" is gone
    And "lead" is not calling its model
    And the store has "lead" as interrupted
    And the store has "lead > x" as interrupted
    And the store holds 2 histories
    And the lock is free
