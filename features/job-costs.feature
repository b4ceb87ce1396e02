Feature: What a job costs
  Siblings share a provider's prompt cache, and a caller can pick a cheaper model with no setting.

  Rule: Siblings share their prompt

    @BILL03 @BILL03.1 @BILL03.2 @real @process
    Scenario Outline: Two agents of one role are sent the same prompt, tools and cache key, on <api>
      Given the scripted provider speaks <api>
      When the root delegates to "a" and "b" in one turn
      Then "a" and "b" have always been sent the same system prompt, tools and cache key
      And the system prompt of "a" says "You are a subagent"
      And the conversation sent for "b" says 'You are the subagent "b".\n\nDo the job.'

      Examples:
        | api              |
        | openai-responses |

      @extra
      Examples:
        | api                    |
        | openai-completions     |
        | openai-codex-responses |
        | anthropic-messages     |
        | google-generative-ai   |

    @BILL03 @BILL03.2 @real @extra
    Scenario: Only an agent's first task brings its name
      Given the root has an idle agent "a"
      When the root has asked "a" "Again."
      Then the conversation sent for "a" says "You are the subagent" once

  Rule: With no settings, tasks queue and a call can name a model

    @BILL04 @BILL04.1 @fake @real
    Scenario: The ninth and tenth of ten tasks wait their turn
      When the root delegates to "a", "b", "c", "d", "e", "f", "g", "h", "i" and "j" in one turn
      Then the result says 'Task queued for "j"'
      When these agents answer "Done." one after the other: "a", "b", "c", "d", "e", "f", "g", "h", "i", "j"
      Then the root is given a report from "j"
      And the root has 1 report from "i"

    @BILL04 @BILL04.2 @BILL04.4 @BILL04.5 @fake @real
    Scenario: An agent runs on the model that its call names, which its row shows and /agents totals
      Given the root has an idle agent "usual"
      When the root delegates "Go." to "cheap" with model "small"
      Then the result says "(role: general, model: scripted/small, thinking: medium)"
      And "cheap" uses the model "small" with thinking medium
      When "cheap" writes "x" to the file "x.txt"
      And "cheap" answers "Done."
      And the root is given a report from "cheap"
      And the user writes "/agents"
      Then what the user was told says "usual (general): done, $0.01\ncheap (general): done, small, $0.02"
      And what the user was told says "By model: scripted/small $0.02 · scripted/large $0.01"

    @BILL04 @BILL04.5 @real
    Scenario: What a task cost before a fallback counts for the model that it began on, after a restart too
      Given the user sets fallback_models to a list of "small"
      And the root has delegated to "a"
      And "a" runs "true"
      And "a" runs "true"
      And the provider of "a" fails with "Bad request"
      And "a" answers "Done."
      And the root is given a report from "a"
      When the user quits
      And the user resumes the session
      And the user writes "/agents"
      Then what the user was told says "By model: scripted/large $0.02 · scripted/small $0.01"

    @BILL04 @BILL04.3 @real
    Scenario Outline: A call for "<pattern>" is refused with the models that would work, cheapest first
      Given the scripted provider offers [{"id": "large", "cost": {"input": 5, "output": 50, "cacheRead": 0, "cacheWrite": 0}}, {"id": "mini", "cost": {"input": 0.25, "output": 2, "cacheRead": 0, "cacheWrite": 0}}]
      When the root delegates "Go." to "a" with model "<pattern>"
      Then the call fails with MODEL_UNAVAILABLE saying "million tokens in and out: scripted/mini ($0.25, $2), scripted/large ($5, $50)."

      Examples:
        | pattern |
        | haiku   |

      @extra
      Examples:
        | pattern  |
        | cheapest |

    @BILL04 @BILL04.4 @real @tui
    Scenario: The cards and the widget show a model that is not the root's
      Given the user has the role "cheap" with "model: small"
      When the root delegates to "a" as "cheap"
      Then the screen says "handed over · small"
      And a line of the screen matches "^ ● a\[1\] thinking +small "
      When "a" answers "Done."
      Then the screen says "✓ a completed…cheap · small"

    @BILL04 @BILL04.6 @real @tui
    Scenario: A session's first agent brings one line on the full toolset
      When the root delegates to "a" and "b" in one turn
      And the root has delegated to "c"
      Then the screen says "/agents settings toolset full" once

    @BILL04 @BILL04.6 @real @tui @extra
    Scenario: A user who has chosen a toolset is not told of the other
      Given the user sets toolset to "minimal"
      When the root has delegated to "a"
      Then the screen does not say "toolset"

  Rule: A message from the user ends a call that waits

    Background:
      Given the user sets toolset to "full"

    @BILL06 @fake @real @process
    Scenario: The task goes on, and its report arrives once
      Given the root delegates "Go." to "a" and waits
      And "a" has made 1 model call
      When the user writes "Also, what time is it?"
      And 0.05 seconds pass
      Then the result says "The wait ended early: there is a message for you."
      And the conversation sent for the root says "what time is it?"
      When "a" answers "Done at last."
      Then the root is given a report from "a" saying "Done at last."
      And the root has 1 report from "a"
      And the conversation sent for the root says "Done at last." once

    @BILL06 @real @extra
    Scenario: A script still gets the results that it waits for
      Given Pi's settings include defaultTools listing "read", "codemode"
      And the root calls codemode with code "text(await tools.subagent({ name: 'a', prompt: 'Go.', wait: true }))"
      When the user writes "Also, what time is it?"
      And "a" answers "Done at last."
      Then the result says "Done at last."
