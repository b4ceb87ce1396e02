@real
Feature: Pi's flags for skills, context files and the prompt
  What the user added to the root or took from it on the command line holds for its children too.

  Background:
    Given the file "/home/user/.pi/agent/skills/usual/SKILL.md" holds "---\nname: usual\ndescription: The usual skill\n---\nDo it."
    And the file "/work/app/extra/SKILL.md" holds "---\nname: extra\ndescription: The extra skill\n---\nDo it."
    And the file "/work/app/AGENTS.md" holds "The project's rules."
    And the file "/home/user/.pi/agent/APPEND_SYSTEM.md" holds "The usual addition."

  @LIM02 @LIM02.1 @process @extra
  Scenario: --no-skills, --skill, --no-context-files and --append-system-prompt carry over, wherever the child works
    Given the file "/work/app/more.md" holds "From a file."
    And the trusted project "/work/app" allows "/work/other"
    And the file "/work/other/AGENTS.md" holds "The other project's rules."
    And Pi is started with "--no-skills --skill extra --no-context-files --append-system-prompt Be-brief. --append-system-prompt more.md"
    When the root has delegated to "a" in "/work/other"
    Then the system prompt of "a" says:
      | The extra skill                             |
      | Be-brief.…From a file.…You are a subagent   |
    And the system prompt of "a" does not say "The usual skill"
    And the system prompt of "a" does not say "project's rules."
    And the system prompt of "a" does not say "The usual addition."

  @LIM02 @LIM02.1
  Scenario: --system-prompt is the root's alone
    Given Pi is started with "--system-prompt You-coordinate."
    When the root has delegated to "a"
    Then the system prompt of the root says "You-coordinate."
    And the system prompt of "a" does not say "You-coordinate."
    And the system prompt of "a" says:
      | The usual skill      |
      | The project's rules. |
      | The usual addition.  |

  @LIM02 @LIM02.1 @extra
  Scenario: The skill of a package given with -e wins over the user's own of that name, as it does for the root
    Given the file "/home/user/kit/package.json" holds '{"pi": {"extensions": ["main.ts"], "skills": ["skills"]}}'
    And the file "/home/user/kit/main.ts" holds "export default () => {};"
    And the file "/home/user/kit/skills/usual/SKILL.md" holds "---\nname: usual\ndescription: The packaged skill\n---\nDo it."
    And Pi is started with "-e /home/user/kit"
    When the root has delegated to "a"
    Then the system prompt of the root says "The packaged skill"
    And the system prompt of "a" says "The packaged skill" once
    And the system prompt of "a" does not say "The usual skill"
