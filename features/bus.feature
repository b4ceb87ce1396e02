@SET06 @real
Feature: Other extensions drive agents over the bus
  The client is test/fixtures/bus-client.ts, which writes what it hears to bus.log. Pi starts packages in the
  order of the settings.

  Background:
    Given the file "/home/user/client/index.ts":
      """
      import client from "/home/package/test/fixtures/bus-client.ts";
      export default (pi) => client(pi);
      """
    And the file "/work/app/bus.log" holds ""
    And Pi's settings include packages listing "/home/package", "/home/user/client/index.ts", "/home/package/test/fixtures/reloader.ts"

  @SET06.1
  Scenario Outline: A client finds us from its own session_start, before or after ours
    Given the file "/home/user/client/index.ts":
      """
      import client from "/home/package/test/fixtures/bus-client.ts";
      export default (pi) => client(pi, (send) => <waits> send("ping"));
      """
    And Pi's settings include {"packages": [<packages>]}
    When Pi starts
    Then the file "/work/app/bus.log" says 'ping {"success":true,"data":{"version":2}}' once
    And the file "/work/app/bus.log" says "ready {}"

    Examples:
      | packages                                      | waits |
      | "/home/user/client/index.ts", "/home/package" | void  |
      | "/home/package", "/home/user/client/index.ts" |       |

  @SET06.1 @extra
  Scenario: A client that spawns as soon as we are ready does so once, and pi -p waits for the agent
    Given the file "/home/user/client/index.ts":
      """
      export default (pi) => pi.events.on("subagents:ready", () =>
        pi.events.emit("subagents:rpc:spawn", { requestId: "1", type: "general", prompt: "Look." }));
      """
    When the user runs pi with "-p" and a prompt
    And the root answers "Nothing yet."
    And "general" answers "Found it."
    Then the root is given a report from "general" saying "Found it."
    When the root answers "All done."
    Then Pi exits with status 0
    And the file of the root holds the children "general"

  @SET06.5 @extra
  Scenario: pi -p still waits for the others after a result was consumed
    Given the file "/home/user/client/index.ts":
      """
      import client from "/home/package/test/fixtures/bus-client.ts";
      export default (pi) => client(pi, async (send) => {
        for (const name of ["a", "b"]) await send("spawn", { type: "general", prompt: "Go.", options: { name } });
      });
      """
    When the user runs pi with "-p" and a prompt
    And the root answers "Nothing yet."
    And "a" answers "Consume soon."
    And "b" answers "Found it."
    Then the root is given a report from "b" saying "Found it."
    And the root has no report from "a"

  @SET06.2 @SET06.5 @process
  Scenario: A spawned agent is an ordinary child, and its result goes to the client and once to the root
    When the user writes '/bus spawn {"type": "Explore", "prompt": "Find the bug.", "options": {"name": "a", "description": "Hunt", "isBackground": true, "model": null}}'
    Then the file "/work/app/bus.log" says:
      | started {"name":"a","path":["a"],"role":"explore","id":"a","type":"explore","description":"Hunt"} |
      | spawn {"success":true,"data":{"id":"a"}}                                                          |
    And the conversation sent for "a" says "Find the bug."
    When "a" answers "Line 7."
    Then the root is given a report from "a" saying "completed…Line 7."
    And reports have cost the root 1 model call
    And the file "/work/app/bus.log" says 'completed {"id":"a","type":"explore","description":"Hunt","status":"completed","result":"Line 7.","durationMs":' once
    When the root asks "a" "And the fix?"
    And the provider of "a" fails with "Bad request."
    Then the file "/work/app/bus.log" says 'failed {"id":"a"…"status":"error"…"error":"…Bad request.'
    When the user writes '/bus spawn {"type": "general", "prompt": "More.", "options": {"name": "a"}}'
    Then the file "/work/app/bus.log" says 'spawn {"success":true,"data":{"id":"a-2"}}'

  @SET06.2 @extra
  Scenario: The options of a spawn on the bus take effect
    Given "/work/app" is a Git repository in which "one.txt" and "two.txt" are committed
    And the user writes "The password is plum."
    When the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"description": "a", "model": {"provider": "scripted", "id": "small"}, "thinkingLevel": "low", "maxTurns": 1, "inheritContext": true, "isolation": "worktree"}}'
    Then the file "/work/app/bus.log" says '"data":{"id":"a"}'
    And "a" uses the model "small" with thinking low
    And the conversation sent for "a" says "The password is plum."
    And Git has 1 of our branches and 1 worktree
    When "a" replies {"calls": [{"name": "read", "args": {"path": "one.txt"}}]}
    Then the file "/work/app/bus.log" says 'failed {"id":"a"…"status":"aborted"…limit of 1 turns'

  @SET06.2 @extra
  Scenario: Only the root's own children have an id and an ending on the bus
    Given the user has the role "lead" with "allow_subagents: true"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When "lead > x" answers "Done."
    Then the file "/work/app/bus.log" says 'started {"name":"x","path":["lead","x"],"role":"general"}'
    And the file "/work/app/bus.log" does not say "completed"

  @SET06.3
  Scenario: A client's child has only the directories and the tools that the user allows
    Given the directory "/work/other"
    And Pi is started with "--exclude-tools bash"
    When the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"cwd": "/work/other"}}'
    Then the file "/work/app/bus.log" says 'spawn {"success":false,"error":"CWD_NOT_'
    When the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"name": "a"}}'
    And "a" runs "touch mark"
    Then the result says "bash not found"

  @SET06.3
  Scenario: A client's children are bound by the live limit, the queue and their role's turns
    Given the user sets max_live_agents to 1 and max_queued_tasks to 1
    And the user has the role "brief" with "max_turns: 1"
    When the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"name": "a"}}'
    And the user writes '/bus spawn {"type": "brief", "prompt": "Go.", "options": {"name": "b", "maxTurns": 9}}'
    And the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"name": "c"}}'
    Then the file "/work/app/bus.log" says '{"id":"a"}…{"id":"b"}…spawn {"success":false,"error":"LIVE_AGENT_LIMIT'
    And "b" is not calling its model
    When "a" answers "Done."
    And "b" replies {"calls": [{"name": "read", "args": {"path": "bus.log"}}]}
    Then the file "/work/app/bus.log" says 'failed {"id":"b"…limit of 1 turns'

  @SET06.4
  Scenario Outline: A client stops an agent
    Given the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"name": "a", "signal": "mine"}}'
    And "a" has written "Half of it" so far
    When the user writes '<how>'
    Then the file "/work/app/bus.log" says 'failed {"id":"a"…"status":"stopped","result":"Half of it"…<reply>'
    And the root is given a report from "a" saying "aborted…Another extension stopped it."
    When the user writes '/bus stop {"agentId": "a"}'
    Then the file "/work/app/bus.log" says 'stop {"success":false…is not running'

    Examples:
      | how                        | reply                 |
      | /bus stop {"agentId": "a"} | stop {"success":true} |
      | /bus-abort                 | durationMs            |

  @SET06.5 @extra
  Scenario Outline: A consumed result never reaches the root's model, not even as a notice after a restart
    Given the user writes "Hello."
    And the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"name": "a"}}'
    When the user writes '/bus consume {"agentId": "a"}'
    Then the file "/work/app/bus.log" says 'consume {"success":false…is still running'
    When "a" answers "Consume <when>."
    Then the file "/work/app/bus.log" says 'consume {"success":true}'
    And the root has no report from "a"
    When the user quits
    And the user resumes the session
    And the user writes "Anything new?"
    Then the conversation sent for the root does not say "[Subagent"
    And what the user was told is empty

    Examples:
      | when |
      | now  |
      | soon |

  @SET06.6
  Scenario: A client's agents survive a reload, and their ending is told once
    Given the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"name": "a", "description": "Hunt"}}'
    When the user writes "/reloader"
    And "a" answers "Done."
    Then the root is given a report from "a" saying "Done."
    When the user writes "/reloader"
    And the user writes "/bus ping"
    Then the file "/work/app/bus.log" says 'completed {"id":"a","type":"general","description":"Hunt"' once
    And the file "/work/app/bus.log" says "ping" once

  @SET06.6 @extra
  Scenario Outline: An ending while the session was away is told on its return, in time to be consumed
    Given the user sets on_switch to "keep" and on_quit to "detach"
    And the user writes "Hello."
    And the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"name": "a"}}'
    When the user <leaves>
    And "a" answers "Consume now."
    Then the file "/work/app/bus.log" does not say "completed"
    When the user <returns>
    Then the file "/work/app/bus.log" says 'consume {"success":true}'
    And the file "/work/app/bus.log" says 'completed {"id":"a"' once
    And the root has no report from "a"

    Examples:
      | leaves               | returns                         |
      | starts a new session | returns to the previous session |
      | quits                | resumes the session             |

  @SET06.2 @IN03 @IN03.10
  Scenario: A spawn may be isolated from extensions and skills, say that it needs no worktree, and ask for its id
    Given an extension at "/home/user/.pi/agent/extensions/kit.ts" with the tool saw
    When the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"name": "a", "isolation": "off", "onSpawned": "mine"}}'
    Then the file "/work/app/bus.log" says 'onSpawned "a"\nspawn {"success":true'
    And the tools of "a" include saw
    When the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"name": "b", "isolated": true}}'
    Then the tools of "b" exclude saw
    And the stored record of "b" includes roleSnapshot.inheritSkills false and roleSnapshot.allowSubagents false

  @SET06.7
  Scenario: What is malformed, or cannot be honoured, gets an error reply and starts nothing
    When the user writes "/bus-raw spawn null"
    And the user writes '/bus-raw ping {"requestId": {}}'
    And the user writes '/bus spawn {"type": "general"}'
    And the user writes '/bus spawn {"type": 7, "prompt": "Go."}'
    And the user writes '/bus spawn {"type": "nobody", "prompt": "Go."}'
    And the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": []}'
    And the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"bypassQueue": true}}'
    And the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"maxTurns": "many"}}'
    And the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"signal": {}}}'
    And the user writes '/bus spawn {"type": "general", "prompt": "Go.", "options": {"model": "none/such"}}'
    And the user writes '/bus stop {"agentId": "nobody"}'
    And the user writes "/bus consume {}"
    Then the file "/work/app/bus.log" says:
      | spawn {"success":false,"error":"A request is an object |
      | ping {"success":false,"error":"A request is an object  |
      | "prompt\\" must be a string                            |
      | "type\\" must be a string                              |
      | AGENT_TYPE_NOT_FOUND                                   |
      | "options\\" must be an object                          |
      | cannot honour the option \\"bypassQueue                |
      | "maxTurns\\" must be a whole number                    |
      | "signal\\" must be an AbortSignal                      |
      | MODEL_UNAVAILABLE                                      |
      | stop {"success":false,"error":"SUBAGENT_NOT_FOUND      |
      | consume {"success":false,"error":"INVALID_ARGUMENT     |
    And the file "/work/app/bus.log" does not say "started"
    And what the user was told is empty

  @SET06.8
  Scenario Outline: Beside the protocol's owner we stay silent, whichever loads first
    Given Pi's settings include {"packages": ["/home/user/client/index.ts", <packages>]}
    And the root has an idle agent "a"
    When the user writes "/bus ping"
    Then the file "/work/app/bus.log" is:
      """
      ready {}
      started {"name":"a","path":["a"],"role":"general"}
      ping {"success":true,"data":{"version":2}}

      """

    Examples:
      | packages                                                                             |
      | "/home/package", "/home/package/test/published/node_modules/@tintinweb/pi-subagents" |

    @extra
    Examples:
      | packages                                                                             |
      | "/home/package/test/published/node_modules/@tintinweb/pi-subagents", "/home/package" |
