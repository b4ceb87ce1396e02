Feature: What a role's tool list allows
  An entry is a whole name, with * for any run of characters. The "tools" argument may name only what the role allows.

  Background:
    Given the user sets toolset to "full"

  @CT06 @CT06.2
  Scenario Outline: A role allows some tools and refuses others
    Given the user has the role "r" with '<keys>'
    When the root delegates "Go." to "a" as "r" with tools listing "<allowed>", "<refused>"
    Then the call fails with INVALID_ARGUMENT saying "does not allow <refused>, and"

    Examples:
      | keys                      | allowed          | refused         |
      | tools: ["get_*"]          | get_issue        | forget_issue    |
      | tools: ["*_issue"]        | get_issue        | get_issues      |
      | tools: ["*note*"]         | note             | not_one         |
      | tools: ["get_*_by_*_id"]  | get_a_by_user_id | get_a_user_id   |
      | tools: ["get_*_by_*_id"]  | get__by__id      | get_a_by_id     |
      | tools: ["get_*_id"]       | get_user_id      | get_id          |
      | tools: WebFetch           | web_fetch        | web_search      |
      | tools: ["Web*", read]     | read             | WebFetch        |
      | tools: k*, kit:saw        | kit:saw          | kit:axe         |
      | tools: [web-search]       | web-search       | read            |
      | tools: ["+grep", "-bash"] | read             | bash            |
      | readonly: true            | read             | edit            |
      | readonly: true            | read             | write           |

  @CT06 @CT06.2
  Scenario Outline: An empty list allows nothing, and no list gives a read-only role a shell
    Given the user has the role "r" with "<keys>"
    When the root delegates "Go." to "a" as "r" with tools listing "<refused>"
    Then the call fails with INVALID_ARGUMENT saying "does not allow <refused>, and"

    Examples:
      | keys                                      | refused    |
      | tools: []                                 | read       |
      | readonly: true\ntools: [read, powershell] | powershell |

  @CT06 @CT06.2
  Scenario: Narrowing a role that has no list stores the named tools, and denies nothing more
    When the root delegates "Go." to "a" with tools listing "read"
    Then the stored record of "a" includes roleSnapshot.tools listing "read" and roleSnapshot.disallowedTools listing nothing
