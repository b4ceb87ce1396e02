@real
Feature: The review role
  It reads a repository's history and changes with `git_read`, and can neither write nor run a program.

  Background:
    Given "/work/app" is a Git repository in which "note.txt" and "lib/code.txt" are committed
    And the user runs "echo Second >> note.txt && git commit -qam 'Add a line' && echo Unsaved >> note.txt"
    And the root has delegated to "a" as "review"

  @SET04 @SET04.1 @process @extra
  Scenario: A reviewer has git_read, and an explorer does not
    Then the tools of "a" are exactly read, grep, find, ls, git_read
    When the root has delegated to "b" as "explore"
    Then the tools of "b" exclude git_read

  @SET04 @SET04.1 @process @extra
  Scenario: A reviewer reads diffs and the status
    When "a" calls git_read with command "diff"
    Then the result says "+Unsaved"
    When "a" calls git_read with command "diff" and staged true
    Then the result says "Git printed nothing."
    When "a" calls git_read with command "diff", revisions listing "HEAD~1", "HEAD" and stat true
    Then the result says "note.txt |…1 file changed"
    When "a" calls git_read with command "status"
    Then the result says " M note.txt"

  @SET04 @SET04.1 @process @extra
  Scenario: A reviewer reads the log, commits and blame
    When "a" calls git_read with command "log" and paths listing "lib"
    Then the result does not say "Add a line"
    When "a" calls git_read with command "log" and search "Second"
    Then the result says "user: Add a line"
    When "a" calls git_read with command "show"
    Then the result says "Add a line…+Second"
    When "a" calls git_read with command "blame" and paths listing "note.txt"
    Then the result says "(user…Second…Not Committed Yet…Unsaved"

  @SET04 @SET04.1
  Scenario: Long output comes in parts
    Given the user runs "seq 5000 > long.txt && git add long.txt && git commit -qm Long"
    When "a" calls git_read with command "show" and revisions listing "HEAD:long.txt"
    Then the result says "2000…offset: 2001"
    And the result does not say "2002"
    When "a" calls git_read with command "show", revisions listing "HEAD:long.txt" and offset 4001
    Then the result says "4001…5000"
    And the result does not say "offset"

  @SET04 @SET04.2
  Scenario: No argument becomes an option or another command
    When "a" calls git_read with command "diff" and revisions listing "--output=written.txt"
    Then the call fails with INVALID_ARGUMENT saying "not an option"
    When "a" calls git_read with command "commit"
    Then the call fails with INVALID_ARGUMENT saying '"command" must be'
    When "a" calls git_read with command "log", paths listing "--output=written.txt" and search "$(touch written.txt)"
    Then the result says "Git printed nothing."
    When the user runs "git status --short"
    Then what the user's command printed does not say "written.txt"

  @SET04 @SET04.3 @extra
  Scenario: No setting of the repository runs a program or writes
    Given the file "/work/settings.sh":
      """
      printf '#!/bin/sh\necho "$1" >> %s/../ran.txt\ncat\n' "$PWD" > ../spy && chmod +x ../spy && : > ../ran.txt
      spy=$PWD/../spy
      # A submodule with changes and a filter of its own.
      git init -q sub && echo One > sub/file && git -C sub add file && git -C sub commit -qm One
      git add sub 2>/dev/null && git commit -qm 'Add a submodule'
      echo Two > sub/file && git -C sub commit -qam Two && echo Six > sub/file
      git -C sub config diff.external "$spy submodule"
      git -C sub config filter.own.clean "$spy submodule" && echo '* filter=own' > sub/.git/info/attributes
      # A signed commit.
      git update-ref HEAD $(git cat-file commit HEAD |
        sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----' | git hash-object -wt commit --stdin)
      # A file that was only touched, for which Git would write a new index.
      touch -d 2001-01-01 lib/code.txt
      printf 'note.txt diff=spy filter=a=b\nlib/* filter=long\n' > .git/info/attributes
      git config diff.external "$spy external"
      git config diff.spy.textconv "$spy textconv"
      git config filter.a=b.clean "$spy clean" && git config filter.a=b.required true
      git config filter.long.process "$spy process"
      git config core.fsmonitor "$spy fsmonitor"
      git config core.pager "$spy pager"
      git config gpg.program "$spy" && git config log.showSignature true && git config format.pretty '%G? %s'
      git config diff.submodule diff
      find .git sub/.git -type f | sort | xargs cksum > ../before.txt
      """
    And the user runs "sh ../settings.sh"
    When "a" calls git_read with command "diff"
    Then the result says "+Unsaved"
    When "a" calls git_read with command "diff" and stat true
    Then the result says "2 files changed"
    When "a" calls git_read with command "log" and search "Second"
    Then the result says "Add a line"
    When "a" calls git_read with command "show" and revisions listing "HEAD", "HEAD~1"
    Then the result says "Add a submodule…+Second"
    When "a" calls git_read with command "blame" and paths listing "note.txt"
    Then the result says "Unsaved"
    When "a" calls git_read with command "status"
    Then the result says " M note.txt"
    When the user runs "echo Ran: $(cat ../ran.txt).; find .git sub/.git -type f | sort | xargs cksum | diff ../before.txt - && echo Same"
    Then what the user's command printed says "Ran: .…Same"

  @SET04 @SET04.3
  Scenario: A partial clone fetches nothing
    Given the user runs "git config extensions.partialClone origin && git config remote.origin.promisor true"
    And the user runs "git config remote.origin.url $PWD && git config remote.origin.uploadpack 'touch $PWD/fetched.txt; false'"
    When "a" calls git_read with command "show" and revisions listing "1111111111111111111111111111111111111111"
    Then the result says "Git failed"
    When the user runs "ls"
    Then what the user's command printed does not say "fetched.txt"
