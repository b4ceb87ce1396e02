Feature: A job that nobody watches
  It calls the user when it needs them and when it is done, and looking at it changes nothing.

  Background:
    Given the probe extension is installed
    And the user sets notify_command to "cat >> /home/user/alerts"

  Rule: The user is called once when an agent needs them, and once when all has gone quiet

    @AWAY04 @AWAY04.1 @fake @real
    Scenario: Questions that wait together are one alert
      Given the root has 2 running agents
      When "agent-1" asks the user to confirm "Deploy?"
      And "agent-2" asks the user to confirm "Delete?"
      Then the list of alerts is:
        """
        needs_you: agent-1 needs you: Deploy?
        """

    @AWAY04 @AWAY04.2 @fake @real @main
    Scenario: The job is done only when the root has answered the last report
      Given the root has 2 running agents
      And "agent-1" answers "Done."
      And the root is busy
      And the provider of "agent-2" fails with "Bad request"
      And the root answers "Let me read that."
      Then the list of alerts is empty
      When the root's model answers by itself again
      And the user writes "Thanks."
      Then the list of alerts is:
        """
        done: The agents have finished: 1 done, 1 failed.
        """

    @AWAY04 @AWAY04.2
    Scenario: A stop or a side chat calls nobody, since the user is there
      Given the root has delegated to "a"
      When the user writes "/agents stop all"
      And the user says "Why?" in the window of "a"
      And "a" answers "Because."
      Then the list of alerts is empty

    @AWAY04 @AWAY04.2
    Scenario: Agents that were kept for another session call once
      Given the user sets on_switch to "keep"
      And the root has delegated to "a"
      And the user starts a new session
      When "a" answers "Done."
      And the user returns to the previous session
      Then the list of alerts says "done: " once

    @AWAY04 @AWAY04.3 @real @tui
    Scenario: The terminal gets a notification and a bell, and an agent's text cannot end the sequence
      Given the root has delegated to "a"
      When "a" calls ui with method "confirm" and args listing "Go;\u0007\u001b]0;x\u0007 on?", ""
      And the screen says "on?"
      And the user presses the key Enter
      And "a" answers "Done."
      Then what the terminal was sent is:
        """
        "\u001b]777;notify;Pi;a needs you: Go, on?\u0007\u0007\u001b]777;notify;Pi;The agents have finished: 1 done.\u0007\u0007"
        """

    @AWAY04 @AWAY04.3 @real @tui @extra
    Scenario: Kitty gets its own form of the notification
      Given Pi's environment sets KITTY_WINDOW_ID to "1"
      And the root has an idle agent "a"
      Then what the terminal was sent says "]99;i=1:d=0;Pi…]99;i=1:p=body;The agents have finished"

    @AWAY04 @AWAY04.4
    Scenario Outline: The terminal is left alone <when>
      Given the user's subagent settings are {"notify_command": "cat >> /home/user/alerts", "notify": <notify>}
      And <place>
      When the root has an idle agent "a"
      Then the list of alerts says "done: "
      And what the terminal was sent has under 3 characters

      Examples:
        | when               | notify | place                     |
        | if notify is false | false  | the user is at a terminal |
        | over RPC           | true   | Pi starts                 |

    @AWAY04 @AWAY04.4 @AWAY04.5 @real
    Scenario: pi -p runs the command with the session's id before it exits, and prints no sequence
      Given the user runs pi with "-p" and a prompt
      And the root has delegated to "a"
      And the root answers "Waiting."
      When "a" answers "Done."
      And the root answers "All done."
      Then Pi exits with status 0
      And a line of the file "/home/user/alerts" matches '^{"event":"done","session":"[0-9a-f-]{36}","summary":"[^"]+"}$'
      And the output is:
        """
        All done.

        """

    @AWAY04 @AWAY04.5 @fake @real
    Scenario: A detached Pi calls once for each agent that asks, and once at the end
      Given the user sets on_quit to "detach"
      And the root has delegated to "a"
      And the user quits
      And "a" asks the user to confirm "Deploy?"
      And "a" asks the user to confirm "Really not?"
      When "a" answers "Done."
      And the detached Pi is gone
      And the user resumes the session
      And the root is given a report from "a"
      Then the list of alerts is:
        """
        needs_you: a needs you: Deploy?
        done: The agents have finished: 1 done.
        """

    @AWAY04 @AWAY04.5
    Scenario: A detached Pi that reaches its time limit says so
      Given the user sets on_quit to "detach"
      And the root has delegated to "a"
      And the user quits
      When 3600 seconds pass
      Then the list of alerts says "done: The detached Pi reached its time limit…1 interrupted"

    @AWAY04 @AWAY04.6
    Scenario: A project cannot set the command
      Given the user has trusted "/work/app"
      And the project "/work/app" sets notify_command to "cat >> /work/app/ran"
      When the root has an idle agent "a"
      Then what the user was told says "notify_command…is ignored"
      And the list of alerts says "done: "
      And "/work/app/ran" does not exist
      When the user writes "/agents settings project notify_command true"
      Then what the user was told says "Nothing was changed…your own settings"

    @AWAY04 @AWAY04.7 @real
    Scenario: A command that hangs is ended, and harms nothing
      Given the user sets notify_command to "echo $$ > /home/user/pid; sleep 600"
      And the root has an idle agent "a"
      When 10 seconds pass
      Then the process in "/home/user/pid" is gone
      And what the user was told says "notify_command took over 10 s"

  Rule: Looking changes nothing

    Background:
      Given the root has delegated to "a"

    @AWAY05 @AWAY05.1 @fake @real
    Scenario: A window lists the agents at work in the project's other sessions
      Given "a" runs "true"
      And 1 second passes
      When the user opens another session in a second window
      And the user writes "/agents"
      Then a line of what the user was told matches '^In another window: "Go ahead." .*1 running'
      And a line of what the user was told matches '^  a .general.: thinking, \d+s, \$0.01$'
      When the user writes "/agents stop a"
      Then what the user was told says "at work in another Pi"
      And "a" is calling its model

    @AWAY05 @AWAY05.1
    Scenario Outline: A window lists no agents <which>
      Given 1 second passes
      And <event>
      When the user opens another session in a second window
      And the user writes "/agents"
      Then what the user was told says "There are no agents yet"

      Examples:
        | which                  | event                          |
        | that have ended        | "a" answers "Done."            |
        | whose Pi was killed    | Pi is killed                   |
        | of a different project | Pi is started in "/work/other" |

    @AWAY05 @AWAY05.2 @fake @real @newest-pi
    Scenario: Another window stops a detached tree only when it is told to stop detached agents
      Given the user writes "/agents detach"
      And the detached Pi is running
      And the user opens another session in a second window
      When the user writes "/agents stop all"
      Then what the user was told says "/agents stop detached"
      And "a" is calling its model
      When the user writes "/agents stop detached"
      And 1 second passes
      Then what the user was told says "Stopped 1 agent."
      And the detached Pi is gone

    @AWAY05 @AWAY05.2 @fake @real @newest-pi @extra
    Scenario: A resume says that the user stopped the detached Pi, and how to continue
      Given the user writes "/agents detach"
      And the detached Pi is running
      And the user opens another session in a second window
      And the user writes "/agents stop detached"
      And 1 second passes
      And the detached Pi is gone
      When the user turns to the first window
      And the user resumes the session
      Then what the user was told says "The user stopped the detached Pi.…/agents continue"
      And "a" is not calling its model

    @AWAY05 @AWAY05.3 @real @newest-pi
    Scenario: pi -p prints the list to standard output, and takes nothing back
      Given the user writes "/agents detach"
      And the detached Pi is running
      When the user runs pi with "-p" and the prompt "/agents" in the same session
      Then Pi exits with status 0
      And the standard output says "Agents: 1 running…a (general): detached: "
      And the output does not say "Interrupted"
      And the detached Pi is running
      And "a" has made 2 model calls

    @AWAY05 @AWAY05.4 @fake @real @newest-pi
    Scenario: A tree that was taken back is detached again at the quit
      Given the user writes "/agents detach"
      And the detached Pi is running
      And the user resumes the session
      And 1 second passes
      And what the user was told says "Back from the detached Pi"
      When the user quits
      Then the output says "1 agent goes on in a detached Pi"

    @AWAY05 @AWAY05.4
    Scenario: Work that is given after that tree has finished stops at the quit
      Given the user writes "/agents detach"
      And the user resumes the session
      And 1 second passes
      And "a" answers "Done."
      And the root has delegated to "b"
      When the user quits
      Then the output says "1 agent was stopped"

    @AWAY05 @AWAY05.1 @AWAY05.2 @real @tui @extra
    Scenario: In the terminal, the list shows a detached tree, and its stop key stops it
      Given the user types "/agents detach<Enter>"
      And Pi exits with status 0
      And the user opens "pi --session /home/user/other.jsonl" in a second window
      When the user writes "/agents"
      Then the screen says 'Detached: "Go ahead."…a'
      When the user presses the keys C-x C-x
      Then the detached Pi is gone

    @AWAY05 @AWAY05.5 @real @tui
    Scenario: One key in the history resumes an agent's session
      Given "a" answers "The first answer."
      And the root is given a report from "a"
      And the user writes "/new"
      And the user writes "/agents history"
      And the screen says "ctrl+r resume"
      When the user presses the key C-r
      Then the screen says "The first answer.…Resumed session"

  Rule: A headless Pi says what is wrong and what is left

    @AWAY06 @AWAY06.1 @real
    Scenario: Strict mode fails on a refused call, although another agent completed
      Given the project "/work/app" has the role "auditor" with "description: Audits."
      And the user runs pi with "--subagents-strict --no-approve -p" and a prompt
      And the root delegates "Audit it." to "audit" as "auditor"
      And the call fails with AGENT_TYPE_NOT_FOUND
      And the root has delegated to "a"
      And "a" answers "Done."
      When the root's model answers by itself again
      Then Pi exits with status 1
      And the output says '--subagents-strict: subagent "audit" was refused…AGENT_TYPE_NOT_FOUND'

    @AWAY06 @AWAY06.2 @real
    Scenario: Strict mode passes if a later call made the refused one good
      Given the user runs pi with "--subagents-strict -p" and a prompt
      And the root delegates "Audit it." to "audit" as "auditor"
      And the call fails with AGENT_TYPE_NOT_FOUND
      And the root has delegated to "audit"
      And "audit" answers "Done."
      When the root's model answers by itself again
      Then Pi exits with status 0

    @AWAY06 @AWAY06.3 @real
    Scenario: pi -p names the branches that it leaves unmerged
      Given "/work/app" is a Git repository in which "a.txt" and "b.txt" are committed
      And the user runs pi with "-p" and a prompt
      And the root has delegated to "a" as "implement"
      And "a" runs "echo new > new.txt"
      And "a" answers "Done."
      When the root's model answers by itself again
      Then Pi exits with status 0
      And the output says "Not merged…a: subagents/a-…/agents merge"
      And the standard output does not say "Not merged"

  Rule: A whole job finishes overnight

    @AWAY02 @AWAY02.5 @AWAY04 @AWAY04.5 @AWAY05 @AWAY05.3 @real @newest-pi @main
    Scenario: Twenty tasks and a review outlast a rate limit, a spent quota and two looks from a shell
      Given "/work/app" is a Git repository in which "a.txt" and "b.txt" are committed
      And the user sets on_usage_limit to "wait" and detached_timeout_ms to 36000000
      And Pi's settings include retry.enabled true
      And the scripted provider serves 2 at once
      And the root has delegated to "change" as "implement"
      And the root delegates to 19 agents in one turn
      And the root delegates "Review it." to "check" as "review" with base "change"
      And the user writes "/agents detach"
      And 10 agents answer "Done."
      When the quota of "large" is spent for 7200 seconds
      And 2 agents answer "Done."
      And 1 second passes
      And the user runs pi with "-p" and the prompt "/agents" in the same session
      Then the standard output says "12 done…paused until"
      When the user runs pi with "-p" and the prompt "/agents" in the same session
      And the standard output says "12 done…paused until"
      And the quota of "large" resets
      And 7200 seconds pass
      And 9 agents answer "Done."
      Then the detached Pi is gone
      And the list of alerts says "paused: " once
      When the user resumes the session
      Then the root has 1 report from each of its 21 agents
      And the list of alerts says "done: " once
      And the list of alerts says "done: The agents have finished: 21 done."
