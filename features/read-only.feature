@SAFE04
Feature: Read-only stays read-only
  Delegating is no way round a read-only role, or round planning with the published pi-plan-mode.

  Rule: The descendants of a read-only role are read-only

    Background:
      Given the user has the role "reader" with "readonly: true\nallowSubagents: true"
      And the user has the role "lead" with "allowSubagents: true\nreadonly: false"

    @SAFE04.3 @real
    Scenario: A grandchild cannot write, and its parent is told so beforehand
      Given the root has delegated to "top" as "reader"
      And "top" has delegated to "lead" as "lead"
      And "top > lead" has delegated to "a"
      Then the description of subagent for "top" says "Your subagents are read-only, as you are."
      And the tools of "top > lead" are exactly read, subagent, ask_subagent
      And the tools of "top > lead > a" are exactly read
      When "top > lead > a" writes "Stray" to the file "note.txt"
      Then "/work/app/note.txt" does not exist

    @SAFE04.3 @real @changes-prompt @extra
    Scenario: A child that was stored with a writing role is read-only too
      Given the root has delegated to "top" as "lead"
      And "top" has delegated to "a"
      And the user quits
      And the file of the root is edited from '"readonly":false' to '"readonly":true'
      And the user resumes the session
      When the root has asked "top" "Go on."
      And "top" has asked "a" "Go on."
      Then the tools of "top > a" are exactly read

  Rule: While pi-plan-mode is planning, only read-only agents get work

    Background:
      Given Pi's settings include packages listing "/home/package", "/home/package/test/published/node_modules/pi-plan-mode"

    @SAFE04.2 @real @changes-prompt @extra
    Scenario: Neither the model nor the user can give a writing agent a task, until the planning ends
      Given the root has an idle agent "idle"
      And the root has delegated to "busy"
      When the user writes "/plan"
      And the root makes these calls in one turn:
        | subagent     | {"name": "new", "prompt": "Edit it."}                            |
        | ask_subagent | {"name": "idle", "prompt": "Edit it."}                           |
        | ask_subagent | {"name": "busy", "prompt": "Edit it.", "isSteer": true}          |
        | subagent     | {"name": "scout", "prompt": "Read it.", "agent_type": "explore"} |
      Then the calls end with DELEGATION_DISABLED, DELEGATION_DISABLED, DELEGATION_DISABLED, success
      And the conversation sent for the root says "The user is planning…explore, review"
      When the user writes "@idle Edit it."
      Then what the user was told says "The user is planning"
      And "idle" is not calling its model
      When the user writes "/plan:cancel"
      Then the root has delegated to "new"

    @SAFE04.2 @real @changes-prompt
    Scenario: A queued task does not start, a lead starts no writer, and nothing is merged
      Given the user sets toolset to "full" and max_children_per_agent to 1
      And the user has the role "lead" with "allowSubagents: true"
      And the root has delegated to "lead" as "lead"
      And the root delegates to "queued"
      When the user writes "/plan"
      And "lead" delegates to "a"
      Then the call fails with DELEGATION_DISABLED saying "The user is planning"
      When the root merges "lead"
      Then the call fails with DELEGATION_DISABLED saying "A merge changes files"
      When "lead" answers "Done."
      Then the root is given a report from "queued" saying "failed…The user is planning"
      When the user writes "/plan:cancel"
      And the user writes "/agents continue"
      Then "queued" is calling its model

    @SAFE04.2 @real @changes-prompt @extra
    Scenario: Planning binds for as long as the extension goes on with it after a resume
      Given the user writes "Hello."
      And the user writes "/plan"
      And the user quits
      And the user resumes the session
      When the user writes "@general Edit it."
      Then what the user was told says "The user is planning"
      # pi-plan-mode goes by its first entry in the session, so after a resume it plans again.
      When the user writes "/plan:cancel"
      And the user quits
      And the user resumes the session
      And the root delegates to "a"
      Then the call fails with DELEGATION_DISABLED saying "The user is planning"

    @SAFE04.2 @real @changes-prompt @extra
    Scenario: A session that was left in plan mode binds nothing once the extension is gone
      Given the user writes "Hello."
      And the user writes "/plan"
      And the user quits
      When Pi's settings include packages listing "/home/package"
      And the user resumes the session
      Then the root has delegated to "a"
