Feature: A provider's limits
  Agents share what a provider allows. A rate limit slows them down, and a usage limit stops the spending, not the job.

  Background:
    Given Pi's settings include retry.enabled true and retry.provider.maxRetries 0

  Rule: After a rate limit, the agents on that provider back off together

    @AWAY01 @AWAY01.1 @fake @real @process @main
    Scenario: Behind a provider that serves two requests at once, every agent completes
      Given the scripted provider serves 2 at once
      And the root delegates to 6 agents in one turn
      And the provider is serving 2 requests
      When 6 agents answer "Done."
      And the user writes "/agents"
      Then what the user was told says "Agents: 6 done"

    @AWAY01 @AWAY01.2 @fake @real @process @newest-pi
    Scenario: Every agent waits for as long as the provider asks, and its row says so
      Given the root has 2 running agents
      And the provider of "agent-1" fails with a rate limit for 50 seconds
      And "agent-2" runs "true"
      When 30 seconds pass
      Then the provider is serving 0 requests
      And the widget says "agent-1…waiting for scripted: rate limit…agent-2…waiting for scripted: rate limit"
      When 20 seconds pass
      And 2 agents answer "Done."
      Then the root is given a report from "agent-1" saying "completed"

    @AWAY01 @AWAY01.2 @real @extra @newest-pi
    Scenario Outline: The wait that <api> names is kept
      Given the scripted provider speaks <api>
      And the root has delegated to "a"
      And the provider of "a" fails with a rate limit for 50 seconds
      When 30 seconds pass
      Then "a" is not calling its model
      When 20 seconds pass
      And "a" answers "Done."
      Then the root is given a report from "a" saying "completed"

      Examples:
        | api                    |
        | openai-responses       |
        | openai-codex-responses |
        | anthropic-messages     |
        | google-generative-ai   |

    @AWAY01 @AWAY01.3
    Scenario: Fewer requests are sent at once, and more again while those succeed
      Given the scripted provider serves 2 at once
      And the root delegates to 8 agents in one turn
      When 1 agent answers "Done."
      Then the provider is serving 2 requests
      When the scripted provider serves 8 at once
      And 8 seconds pass
      And 2 agents answer "Done."
      Then the provider is serving 4 requests

    @AWAY01 @AWAY01.4
    Scenario: The root's own requests are never held
      Given the root has delegated to "a"
      And the provider of "a" fails with a rate limit for 50 seconds
      When the root is busy
      Then the root is calling its model
      And "a" is not calling its model

    @AWAY01 @AWAY01.5
    Scenario: Waiting for the provider counts neither as silence nor against a time limit
      Given the user has the role "brief" with "timeoutMs: 60000"
      And the root has delegated to "a" as "brief"
      And the provider of "a" fails with a rate limit for 200 seconds
      And 200 seconds pass
      And the provider of "a" fails with a rate limit for 200 seconds
      When 200 seconds pass
      Then what the user was told does not say "silent"
      And "a" is calling its model
      When 60 seconds pass
      Then the root is given a report from "a" saying "time limit"

    @AWAY01 @AWAY01.6
    Scenario: A provider that never recovers is tried ever more rarely, and then its tasks end
      Given the root has 2 running agents
      And the provider of "agent-1" fails with a rate limit
      And the scripted provider serves 0 at once
      And the provider of "agent-2" fails with a rate limit
      When 302 seconds pass
      Then the provider has refused 11 requests
      And the root is given a report from "agent-1" saying "failed…scripted/large has refused every request for minutes"
      And the root is given a report from "agent-2" saying "failed"

    @AWAY01 @AWAY01.7 @fake @real @process
    Scenario: A stop and a reload work at once while agents wait for the provider
      Given the probe extension is installed
      And the root has 2 running agents
      And the provider of "agent-1" fails with a rate limit for 200 seconds
      And the provider of "agent-2" fails with a rate limit for 200 seconds
      When the user writes "/agents stop agent-1"
      Then the root is given a report from "agent-1" saying "aborted"
      When the user writes "/reload"
      And 200 seconds pass
      And "agent-2" answers "Done."
      Then the root is given a report from "agent-2" saying "completed"

  Rule: By default, a usage limit ends the tasks on that model together

    @AWAY02 @AWAY02.1 @AWAY02.2 @fake @real @process @main
    Scenario: No queued task is sent into a spent quota, one wake brings all reports, and they can be continued
      Given the user sets max_live_agents to 2
      And the root delegates to 5 agents in one turn
      And the quota of "large" is spent
      When the provider of "agent-1" fails with a usage limit
      And the provider of "agent-2" fails with a usage limit
      Then the root is given a report from "agent-5" saying "failed…usage limit of scripted/large…/agents continue all --model"
      And the provider has refused 2 requests
      And reports have cost the root 1 model call
      When the quota of "large" resets
      And the user writes "/agents continue"
      And 5 agents answer "Done."
      Then the root is given a report from "agent-5" saying "completed"

    @AWAY02 @AWAY02.1 @real @extra
    Scenario Outline: A spent quota is recognised on <api>
      Given the scripted provider speaks <api>
      And the user sets max_live_agents to 1
      And the quota of "large" is spent
      When the root delegates to 2 agents in one turn
      Then the root is given a report from "agent-2" saying "usage limit of scripted/large"
      And the provider has refused 1 request

      Examples:
        | api                    |
        | openai-responses       |
        | openai-codex-responses |
        | anthropic-messages     |
        | google-generative-ai   |

    @AWAY02 @AWAY02.1
    Scenario: Tasks on another model go on, and do not hold up the wake
      Given the root has delegated to "a"
      And the root delegates "Go." to "b" with model "small"
      When the provider of "a" fails with a usage limit
      Then the root is given a report from "a" saying "failed"
      When "b" runs "true"
      Then "b" is calling its model

    @AWAY02 @AWAY02.1
    Scenario: A minute later, a new task tries the model again
      Given the root has delegated to "a"
      And the provider of "a" fails with a usage limit for 18000 seconds
      When 60 seconds pass
      And the root delegates to "b"
      Then "b" is calling its model

    @AWAY02 @AWAY02.2 @KEEP05 @KEEP05.2
    Scenario: A lead ends with its children, and all of them are continued
      Given the user has the role "lead" with "allowSubagents: true"
      And the root has delegated to "lead" as "lead"
      And "lead" has delegated to "x"
      And "lead" ends its turn
      When the provider of "lead > x" fails with a usage limit
      Then the root is given a report from "lead" saying "usage limit"
      When the user writes "/agents continue all --model small"
      Then "lead" uses the model "small" with thinking medium
      And "lead > x" uses the model "small" with thinking medium

  Rule: With on_usage_limit set to wait, the tasks pause and go on by themselves

    Background:
      Given the user sets on_usage_limit to "wait", max_live_agents to 2, on_quit to "detach" and detached_timeout_ms to 36000000

    @AWAY02 @AWAY02.3 @fake @real @process
    Scenario: Paused tasks go on at the reset that the provider names
      Given the quota of "large" is spent for 7200 seconds
      And the root delegates to 3 agents in one turn
      And the widget says "agent-1…paused until…usage limit"
      And the quota of "large" resets
      When 7000 seconds pass
      Then the provider is serving 0 requests
      When 200 seconds pass
      And 3 agents answer "Done."
      Then the root is given a report from "agent-3" saying "completed"
      And what the user was told does not say "silent"

    @AWAY02 @AWAY02.3 @real @extra @newest-pi
    Scenario Outline: The reset that <api> names is awaited
      Given the scripted provider speaks <api>
      And the root has delegated to "a"
      And the provider of "a" fails with a usage limit for 7200 seconds
      When 7000 seconds pass
      Then "a" is not calling its model
      When 240 seconds pass
      Then "a" is calling its model

      Examples:
        | api                    |
        | openai-responses       |
        | openai-codex-responses |
        | anthropic-messages     |
        | google-generative-ai   |

    @AWAY02 @AWAY02.3
    Scenario: A rate limit just after the reset is no new pause
      Given the root has delegated to "a"
      And the provider of "a" fails with a usage limit for 7200 seconds
      And 7200 seconds pass
      When the provider of "a" fails with a rate limit
      And 2 seconds pass
      Then "a" is calling its model

    @AWAY02 @AWAY02.4
    Scenario: If no reset is named, one request probes at growing intervals, and after a day the tasks end
      Given the root has delegated to "a"
      And the quota of "large" is spent
      And the provider of "a" fails with a usage limit
      And the root delegates to "b"
      When 1860 seconds pass
      Then the provider has refused 6 requests
      When 86400 seconds pass
      Then the root is given a report from "a" saying "failed…usage limit"
      And the provider has refused 53 requests

    @AWAY02 @AWAY02.3
    Scenario: A pause does not count against the time limit of a lead that waits for it
      Given the user has the role "lead" with "allowSubagents: true\ntimeoutMs: 60000"
      And the root has delegated to "lead" as "lead"
      And "lead" has delegated to "x"
      And "lead" ends its turn
      And the provider of "lead > x" fails with a usage limit for 7200 seconds
      When 7200 seconds pass
      And "lead > x" answers "Done."
      Then "lead" is given a report from "x" saying "completed"

    @AWAY02 @AWAY02.5 @fake @real
    Scenario: A pause goes on in a detached Pi, which sends nothing until the reset
      Given the root has delegated to "a"
      And the provider of "a" fails with a usage limit for 7200 seconds
      When the user quits
      Then "a" is not calling its model
      When 7200 seconds pass
      And "a" answers "Done."
      Then the detached Pi is gone

    @AWAY02 @AWAY02.5
    Scenario: A pause that is taken back from a detached Pi goes on too
      Given the root has delegated to "a"
      And the user quits
      And the provider of "a" fails with a usage limit for 7200 seconds
      And 1 second passes
      When the user resumes the session
      And 1 second passes
      Then the widget says "a…paused until"
      And the provider has refused 1 request

    @AWAY02 @AWAY02.3
    Scenario: /agents continue tries a paused model at once
      Given the root has delegated to "a"
      And the provider of "a" fails with a usage limit for 7200 seconds
      When the user writes "/agents continue"
      Then what the user was told says "Continuing a."
      And "a" is calling its model

    @AWAY03 @AWAY03.1 @fake @real @process @changes-prompt
    Scenario: One command moves the paused and the queued tasks to another model
      Given the quota of "large" is spent for 7200 seconds
      And the root delegates to 3 agents in one turn
      When the user writes "/agents continue all --model small"
      And 3 agents answer "Done."
      Then "agent-1" uses the model "small" with thinking medium
      And "agent-3" uses the model "small" with thinking medium
      And the root is given a report from "agent-3" saying "completed"

    @AWAY02 @AWAY02.3 @real @changes-prompt
    Scenario: When its fallback is spent too, a task goes on with whichever model resets first
      Given the user has the role "sturdy" with "fallbackModels: [small]"
      And the root has delegated to "a" as "sturdy"
      And the provider of "a" fails with a usage limit for 600 seconds
      And the provider of "a" fails with a usage limit for 7200 seconds
      When 600 seconds pass
      And "a" answers "Done."
      Then "a" uses the model "large" with thinking medium

  Rule: Another model carries on

    @AWAY03 @AWAY03.1 @fake @real
    Scenario: A task that failed is continued on the model that the user names
      Given the root has delegated to "a"
      And the provider of "a" fails with a usage limit
      And the root is given a report from "a"
      When the user writes "/agents continue a --model gigantic"
      Then what the user was told says '"gigantic" matches no model'
      When the user writes "/agents continue a --model small"
      Then "a" uses the model "small" with thinking medium

    @AWAY02 @AWAY02.1 @real @changes-prompt
    Scenario: A task with a fallback goes there, and sends nothing into a quota that is known to be spent
      Given the user sets fallback_models to a list of "small" and max_live_agents to 1
      And the quota of "large" is spent
      When the root delegates to 2 agents in one turn
      And 2 agents answer "Done."
      Then the root is given a report from "agent-2" saying "completed…usage limit of scripted/large…went on with scripted/small"
      And the provider has refused 1 request

    @AWAY03 @AWAY03.2 @real @changes-prompt
    Scenario: A fallback that cannot hold the conversation is tried after one that can
      Given the scripted provider offers "large", "small" with contextWindow 17000 and "plain"
      And the user sets fallback_models to a list of "small", "plain"
      And the root has delegated to "a"
      And "a" runs "true"
      When the provider of "a" fails with "Model retired"
      Then "a" uses the model "plain" with thinking off

    @AWAY03 @AWAY03.3 @real @changes-prompt
    Scenario: A report says that its agent was compacted to fit a fallback
      Given the scripted provider offers "large" and "small" with contextWindow 17000
      And the user sets fallback_models to a list of "small"
      And Pi's settings include compaction.keepRecentTokens 1
      And the root has delegated to "a"
      And "a" runs "true"
      And the provider of "a" fails with "Model retired"
      And "a" runs "true"
      When the compaction ends
      And "a" answers "Done."
      Then the root is given a report from "a" saying "compacted…to fit scripted/small"

    @FAN06 @FAN06.3 @real
    Scenario: A context overflow is not called worth retrying, whatever its status
      Given Pi's settings include compaction.enabled false
      And the root has delegated to "a"
      When the provider of "a" fails with status 500 and "This model's maximum context length is 8192 tokens"
      Then the root is given a report from "a" saying "Trying again is unlikely to help"
