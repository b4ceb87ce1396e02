Feature: Agents that go on after a quit
  On request, running tasks go on in one detached Pi, which ends with them. Resuming the session takes the tree back.

  Background:
    Given the probe extension is installed
    And the user has the role "lead" with "allowSubagents: true"
    And the user sets on_quit to "detach"

  @KEEP06 @KEEP06.1 @KEEP06.2 @KEEP07 @KEEP07.3 @fake @real @process @main
  Scenario: A lead and its child finish after a quit, and their questions are answered no
    Given the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    When the user quits
    Then the output says "2 agents go on in a detached Pi…until…at the latest…kill …Its log"
    And the detached Pi is running
    When "lead > x" asks the user to confirm "Deploy?"
    Then the result says "got false"
    When "lead > x" answers "From x."
    And "lead" ends its turn
    Then "lead" is given a report from "x" saying 'Nobody was there to answer "Deploy?"'
    When "lead" answers "All done."
    Then the detached Pi is gone

  @KEEP06 @KEEP06.1 @KEEP06.2 @KEEP06.3 @fake @real @process @main
  Scenario: A resume gets the report of an agent that finished while detached, once
    Given the root has delegated to "lead"
    And the user quits
    And "lead" answers "All done."
    And the detached Pi is gone
    And the lock is free
    When the user resumes the session
    Then the root is given a report from "lead" saying "completed…All done."
    When the user quits and resumes the session
    And the user writes "Any news?"
    Then the root has 1 report from "lead"
    And the conversation sent for the root does not say "never reached you"

  @KEEP06 @KEEP06.1 @real @tui @extra
  Scenario: A closed terminal counts as a quit
    Given the root has delegated to "a"
    When the user closes the terminal
    And "a" answers "Done."
    Then the detached Pi is gone
    When the user resumes the session
    Then the screen says "a…Done."
    And the root is given a report from "a"

  @KEEP06 @KEEP06.4 @fake @real @newest-pi @extra
  Scenario: /agents detach does it once, and quits
    Given the user's subagent settings are {}
    And the root has an idle agent "a"
    When the user writes "/agents detach"
    Then what the user was told says "No agent is running"
    When the root has asked "a" "Again."
    And the user writes "/agents detach"
    Then the output says "1 agent goes on in a detached Pi"
    And "a" answers "Done."
    And the detached Pi is gone

  @KEEP06 @KEEP06.4 @real @tui @extra
  Scenario: /agents detach quits the TUI
    Given the user's subagent settings are {}
    And the root has delegated to "a"
    When the user types "/agents detach<Enter>"
    Then Pi exits with status 0
    And the screen says "1 agent goes on in a detached Pi"
    When "a" answers "Done."
    Then the detached Pi is gone

  @KEEP06 @KEEP06.4 @real @oldest-pi
  Scenario: Over RPC, an older Pi quits only at its client's next command
    Given the user's subagent settings are {}
    And the root has delegated to "a"
    And the user writes "/agents detach"
    When the user writes "/agents"
    Then Pi exits with status 0
    And the output says "1 agent goes on in a detached Pi"
    When "a" answers "Done."
    Then the detached Pi is gone

  @KEEP06 @KEEP06.4
  Scenario: By default a quit stops them, and says how to go on
    Given the user's subagent settings are {}
    And the root has delegated to "a"
    When the user quits
    Then the output says "1 agent was stopped…/agents continue"
    And "a" is not calling its model

  @KEEP06 @KEEP06.1 @real @extra
  Scenario: A command that is running gets time to finish
    Given the root has delegated to "a"
    And "a" runs "mkfifo gate; cat gate"
    When the user starts to quit
    Then the output says "Waiting up to 10 s for 1 command"
    When the user runs "echo Finished > gate"
    And "a" answers "Done."
    Then the conversation sent for "a" says "Finished…Carry on"

  @KEEP06 @KEEP06.1
  Scenario: Only what was running goes on, also if the root was waiting for it or it belongs to another session
    Given the user sets on_switch to "keep" and toolset to "full"
    And the root has delegated to "kept"
    And the user starts a new session
    And the root has delegated to "failed"
    And the provider of "failed" fails with "Overloaded"
    And the root delegates "Go." to "awaited" and waits
    When the user quits
    Then the call fails with ABORTED
    And "kept" is calling its model
    And "awaited" is calling its model
    And "failed" is not calling its model

  @KEEP06 @KEEP06.1
  Scenario: A question to the absent root is refused, so that it comes with the report
    Given the user sets toolset to "full"
    And the root has delegated to "a"
    And the user quits
    When "a" sends its parent "Tabs?"
    Then the call fails with DELEGATION_DISABLED saying "Put your question in your final reply"

  @KEEP07 @KEEP07.1 @fake @real @extra
  Scenario: A resume takes back a tree that is still at work
    Given the root has 2 running agents
    And the user quits
    And "agent-1" answers "Done while away."
    And "agent-2" asks the user to confirm "Deploy?"
    When the user resumes the session
    And 1 second passes
    Then the detached Pi is gone
    And what the user was told says "Back from the detached Pi. Continuing agent-2. Handed over the report of agent-1."
    And the root is given a report from "agent-1" saying "Done while away."
    When "agent-2" answers "Done at home."
    Then the root is given a report from "agent-2" saying 'Done at home.…Nobody was there to answer "Deploy?"'
    And the root has 1 report from "agent-1"

  @KEEP07 @KEEP07.1 @fake @real @extra
  Scenario: A second window is refused once the first has taken the tree back
    Given the root has 2 running agents
    And the user quits
    And the user resumes the session
    And 1 second passes
    And the detached Pi is gone
    When the user opens the same session in a second window
    And the user writes "/agents continue"
    Then what the user was told says "Another Pi window is running this session's agents"

  @KEEP07 @KEEP07.1
  Scenario: Of two windows that resume at once, one takes the tree back
    Given the root has delegated to "a"
    And the user quits
    And closing is paused
    And the user resumes the session
    When the user opens the same session in a second window
    And closing resumes
    And 1 second passes
    And "a" answers "Done."
    Then the root has 1 report from "a"
    And what the user was told says "at work in another Pi"
    And "a" has had 3 sessions on one history, and holds 0 now

  @KEEP07 @KEEP07.1 @real
  Scenario: pi -p takes it back too, and answers its prompt first
    Given the user runs pi with "-p" and a prompt
    And the root has delegated to "a"
    And Pi is sent SIGHUP
    And "a" answers "Done while away."
    And the detached Pi is gone
    When the user runs pi with "-p" and the prompt "What did it find?"
    And the root answers "Let me see."
    And the root is given a report from "a" saying "Done while away."
    And the root answers "It is done."
    Then Pi exits with status 0

  @KEEP07 @KEEP07.2 @fake @real
  Scenario: At its time limit it stops, and the user and the model are told
    Given the user sets detached_timeout_ms to 20000
    And the root has delegated to "a"
    And the user quits
    And "a" calls work
    When 20 seconds pass
    Then the detached Pi is gone
    When the user resumes the session
    And the user writes "Any news?"
    Then what the user was told says "time limit of 20s…Interrupted, with no report: a.…/agents continue"
    And the conversation sent for the root says "time limit of 20s"
    And "a" is not calling its model

  @KEEP07 @KEEP07.4 @fake @real @extra
  Scenario: If it is killed, the user is told, and no process is left
    Given the root has 2 running agents
    And the user quits
    And "agent-1" answers "Done while away."
    And "agent-2" calls work
    When the detached Pi is killed
    And the user resumes the session
    Then what the user was told says "The detached Pi ended without a word…Its log…Interrupted, with no report: agent-2."
    And the root is given a report from "agent-1" saying "Done while away."

  @KEEP07 @KEEP07.4 @real @extra
  Scenario: A process id that has gone to another program is never signalled
    Given the root has delegated to "a"
    And the user quits
    And "a" calls work
    And the detached Pi is killed
    And the user runs "sleep 600 >/dev/null 2>&1 & echo $! > pid; sed -i \"s/^[0-9]*/$!/\" /home/user/.pi/agent/subagents/locks/*.owner"
    When the user resumes the session
    And the user runs "touch -d '-1 minute' /home/user/.pi/agent/subagents/locks/*"
    Then what the user was told says "The detached Pi ended without a word"
    And the process in "/work/app/pid" is running
    And the user runs "kill $(cat pid)"

  @KEEP07 @KEEP07.4
  Scenario: On a full disk nothing is detached, and the user is told why
    Given the root has delegated to "a"
    And the disk is full
    When the user quits
    Then the output says "could not be detached…ENOSPC…1 agent was stopped"
    And "a" is not calling its model

  @KEEP07 @KEEP07.5 @real @extra
  Scenario: A key from the command line crosses in memory
    Given Pi is started with "--model keyless/locked --api-key very-secret"
    And the root has delegated to "a"
    When the user quits
    And "a" runs "cat /proc/$PPID/cmdline /proc/$PPID/environ > seen"
    Then "a" sends the key "very-secret"
    And no file under "/home/user" contains "very-secret"
    And no file under "/work/" contains "very-secret"
    And "a" answers "Done."

  @KEEP07 @KEEP07.5 @real
  Scenario: A provider that exists only as code in the root cannot cross, and the user is told
    Given the user has the extension "late.ts":
      """
      import { streamSimple } from "@earendil-works/pi-ai";
      export default (pi) => pi.registerCommand("add", { async handler(_args, ctx) {
        const { provider, ...model } = ctx.model;
        pi.registerProvider("coded", { baseUrl: model.baseUrl, apiKey: "key", api: "coded", models: [{ ...model, api: "coded" }],
          streamSimple: (chosen, ...rest) => streamSimple({ ...chosen, api: "openai-completions" }, ...rest) });
        await pi.setModel(ctx.modelRegistry.find("coded", model.id));
      } });
      """
    And the user writes "/add"
    And the root has delegated to "a"
    When the user quits
    Then the output says "could not be detached…the provider coded…1 agent was stopped"

  @KEEP07 @KEEP07.6 @real
  Scenario: A detached Pi has the root's timeout, and its log is bounded
    Given the user has trusted "/work/app"
    And the file "/work/app/.pi/settings.json" holds '{"httpIdleTimeoutMs": 4000}'
    And Pi's settings include httpProxy "http://127.0.0.1:9"
    And Pi's environment sets NO_PROXY to "127.0.0.1"
    And the user has the extension "chatty.ts":
      """
      export default (pi) => pi.registerTool({ name: "chat", description: "chat", parameters: { type: "object", properties: {} },
        async execute(_id, _args, _signal, _onUpdate, ctx) {
          for (let n = 0; n < 2000; n++) ctx.ui.notify("Chatter. ".repeat(40));
          return { content: [{ type: "text", text: process.env.HTTPS_PROXY }] };
        } });
      """
    And the root has delegated to "a"
    And the user quits
    When "a" calls chat
    Then the result says "http://127.0.0.1:9"
    And the detached Pi is gone
    And the history of "a" says '"outcome":"failed"'
    When the user runs "cp /home/user/.pi/agent/subagents/away/*.log log"
    Then the file "/work/app/log" says "Chatter.…The log is full"
    And the file "/work/app/log" has under 270000 characters

  @KEEP07 @KEEP07.1
  Scenario: A reload in the middle of taking the tree back loses no task
    Given the root has delegated to "a"
    And the user quits
    And closing is paused
    And the user resumes the session
    When the user starts to reload
    And closing resumes
    And 1 second passes
    And "a" answers "Done."
    Then the root is given a report from "a" saying "completed…Done."

  @KEEP07 @KEEP07.1
  Scenario: A window that quits with an old report for the session leaves its detached Pi at work
    Given the user sets on_switch to "keep"
    And the root has delegated to "a"
    And the user starts a new session
    And "a" answers "Found it."
    And the user resumes the previous session
    And the root has delegated to "b"
    And the user quits
    When the user turns to the first window
    And the user quits
    Then "b" is calling its model

  @KEEP07 @KEEP07.4 @real @process
  Scenario: The commands of a detached Pi that is killed end with it
    Given the root has delegated to "a"
    And the user quits
    And "a" runs "echo $$ > pid; sleep 600"
    When the detached Pi is killed
    Then the process in "/work/app/pid" is gone

  @KEEP06 @KEEP06.4 @real @newest-pi
  Scenario: /agents detach quits during a compaction too
    Given the root has delegated to "a"
    And Pi's settings include compaction.keepRecentTokens 1
    And the user writes "/reload"
    And the user starts a compaction
    And the summarizer is calling its model
    When the user writes "/agents detach"
    Then Pi exits with status 0
    And the output says "1 agent goes on in a detached Pi"

  @KEEP06 @KEEP06.1
  Scenario: While a command finishes, no other agent starts a turn, and one that the root was waiting for is not stopped
    Given the user sets toolset to "full"
    And work is paused
    And the root has delegated to "b"
    And "b" calls work
    And the root delegates "Go." to "a" and waits
    When the user starts to quit
    Then the call fails with ABORTED
    And the output says "Waiting up to 10 s for 1 command"
    When "a" runs "true"
    And 5 seconds pass
    Then "a" is not calling its model
    When work resumes
    Then the output says "2 agents go on in a detached Pi"
    And the conversation sent for "b" says "worked…Carry on"
    And "a" is calling its model

  @KEEP06 @KEEP06.1
  Scenario: A command that takes more than ten seconds is cut off, and its task goes on
    Given work is paused
    And the root has delegated to "a"
    And "a" calls work
    When the user starts to quit
    And 9.9 seconds pass
    Then Pi has not ended
    When 0.1 seconds pass
    Then Pi has ended
    And the conversation sent for "a" says "aborted…Carry on"

  @KEEP07 @KEEP07.1
  Scenario: A resume lets the detached Pi's commands finish too, and no turn starts there meanwhile
    Given work is paused
    And the root has 2 running agents
    And the user quits
    And "agent-1" calls work
    When the user resumes the session
    And "agent-2" runs "true"
    Then "agent-2" is not calling its model
    When work resumes
    And 1 second passes
    Then the detached Pi is gone
    And the conversation sent for "agent-1" says "worked…Carry on"
    And "agent-2" is calling its model

  @CT05 @CT05.2
  Scenario: Esc stops an agent that the root was waiting for, once it is clear that no quit follows
    Given the user sets toolset to "full"
    And the root delegates "Go." to "a" and waits
    When the user presses Esc
    Then the call fails with ABORTED
    And "a" is calling its model
    When 0.5 seconds pass
    Then a report from "a" is recorded and shown in the root's conversation
    And the report says "The call that started it was cancelled."

  @CT04 @CT04.1
  Scenario: A question to a lead is still delivered
    Given the user sets toolset to "full"
    And the root has delegated to "lead" as "lead"
    And "lead" has delegated to "x"
    And the user quits
    And "lead" ends its turn
    When "lead > x" sends its parent "Tabs?"
    Then the call succeeds
    And the conversation sent for "lead" says "Tabs?"
