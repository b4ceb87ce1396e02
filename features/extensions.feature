@real
Feature: The user's other extensions
  A child runs the user's extensions. They can tell that they are in a child, and the user can keep them out.

  @EXT02 @EXT02.1 @EXT02.2 @process
  Scenario: An extension can tell a child from the root, and the root hears of the child's session
    Given the user has the extension "who.ts":
      """
      import fs from "node:fs";
      export default (pi) => {
        const self = {};
        pi.events.emit("subagents:child:identify", self);
        const log = (line) => fs.appendFileSync("log", `${line}\n`);
        const who = self.isChild ? `${self.path.join("/")} as ${self.role}` : "the root";
        let ownId;
        pi.on("session_start", (_event, ctx) => {
          ownId = ctx.sessionManager.getSessionId();
          fs.writeFileSync(ownId, who);
          log(`start of ${who}`);
        });
        pi.on("session_shutdown", () => log(`shutdown of ${who}`));
        pi.events.on("subagents:child:session-created", ({ name, parentSessionId }) =>
          log(`created ${name} for ${parentSessionId === ownId ? who : "nobody"}`));
        pi.events.on("subagents:child:disposed", ({ sessionId }) => log(`disposed ${fs.readFileSync(sessionId)}`));
      };
      """
    And the user has the role "lead" with "allowSubagents: true"
    And the root has delegated to "a" as "lead"
    And "a" has delegated to "x"
    When the provider of "a" fails with "Out of credit"
    Then the root is given a report from "a"
    And the file "/work/app/log" is:
      """
      start of the root
      created a for the root
      start of a as lead
      created x for the root
      start of a/x as general
      shutdown of a/x as general
      disposed a/x as general
      shutdown of a as lead
      disposed a as lead

      """

  @EXT02 @EXT02.3
  Scenario: A start hook that was registered late meets its deadline
    Given the user has the extension "late.ts":
      """
      export default (pi) => pi.on("session_start", (_event, ctx) => {
        if (ctx.sessionManager.getSessionFile().includes("/histories/")) pi.on("resources_discover", () => new Promise(() => {}));
      });
      """
    When the root delegates to "a"
    And 30 seconds pass
    Then the call fails with SUBAGENT_START_FAILED saying "late.ts failed in resources_discover: it did not finish within 30 s"

  @EXT02 @EXT02.4 @extra
  Scenario: A start hook that an earlier one removed does not run
    Given the user has the extension "removed.ts":
      """
      import fs from "node:fs";
      export default (pi) => {
        pi.on("resources_discover", () => fs.appendFileSync("log", "kept "));
        const remove = pi.on("resources_discover", () => fs.appendFileSync("log", "removed "));
        pi.on("session_start", () => remove());
      };
      """
    When the root has delegated to "a"
    Then the file "/work/app/log" says "kept kept"
    And the file "/work/app/log" does not say "removed"

  @EXT02 @EXT02.5 @process
  Scenario: A child is told when nobody answered, and not when the user said no
    Given the probe extension is installed
    And the user sets ui_timeout_ms to 10000
    And the root has delegated to "a"
    When "a" asks the user to confirm "Delete it?"
    And the user declines
    Then the conversation sent for "a" does not say "Nobody answered"
    When "a" asks the user to confirm "Publish it?"
    And 10 seconds pass
    Then the conversation sent for "a" says 'got false…got false…Nobody answered the question "Publish it?" in time…the user did not refuse'

  @EXT02 @EXT02.5 @extra
  Scenario: A detached child is told that the user has left
    Given the probe extension is installed
    And the user sets on_quit to "detach"
    And the root has delegated to "a"
    And the user quits
    And the detached Pi is running
    When "a" asks the user to confirm "Publish it?"
    Then the conversation sent for "a" says 'Nobody answered the question "Publish it?" because the user has left.'

  Rule: exclude_extensions keeps an extension from running in a child

    Background:
      Given these files:
        | /home/user/checkpoints/package.json         | {"name": "@acme/pi-rewind", "pi": {"extensions": ["main.ts"], "skills": ["skills"]}} |
        | /home/user/checkpoints/skills/undo/SKILL.md | ---\nname: undo\ndescription: How to go back\n---\nGo back.                          |
      And the file "/home/user/checkpoints/main.ts":
        """
        import fs from "node:fs";
        fs.appendFileSync("/work/app/loads", "rewind;");
        export default (pi) => pi.registerTool({ name: "rewind", description: "Goes back", parameters: { type: "object", properties: {} }, execute() {} });
        """
      And an extension at "/home/user/.pi/agent/extensions/bell.ts" with the tool bell
      And an extension at "/home/user/.pi/agent/extensions/deploy/index.ts" with the tool deploy

    @EXT01 @EXT01.1 @EXT01.2 @process
    Scenario Outline: The default list keeps a package's code out, and its skills stay
      Given <the package is loaded>
      When the root has delegated to "a"
      Then the tools of the root include rewind
      And the tools of "a" are exactly read, bash, edit, write, bell, deploy
      And the file "/work/app/loads" says "rewind;" once
      And the system prompt of "a" says "How to go back"

      Examples:
        | the package is loaded                                                           |
        | Pi's settings include {"packages": ["/home/package", "/home/user/checkpoints"]} |
        | Pi is started with "-e /home/user/checkpoints"                                  |

    @EXT01 @EXT01.1 @EXT01.2 @extra
    Scenario Outline: The setting <list> replaces the default list
      Given Pi's settings include packages listing "/home/package", "/home/user/checkpoints"
      And the user's subagent settings are {"exclude_extensions": <list>}
      When the root has delegated to "a"
      Then the tools of "a" are exactly read, bash, edit, write, <tools>

      Examples:
        | list                                       | tools                |
        | []                                         | rewind, bell, deploy |
        | ["@acme/pi-rewind", "bell.ts"]             | deploy               |
        | ["Bell", "deploy"]                         | rewind               |
        | ["@acme/*", "dep*", "ell", "*extensions*"] | bell                 |
        | ["~/.pi/agent/extensions/*"]               | rewind               |

    @EXT01 @EXT01.1 @extra
    Scenario: An entry can be a package's source, or a built-in extension
      Given an extension at "/home/user/.pi/agent/git/example.invalid/owner/mine/extensions/one.ts" with the tool mine
      And Pi's settings include packages listing "/home/package", "git:example.invalid/owner/mine" and defaultTools listing "read", "codemode"
      And the user sets exclude_extensions to a list of "git:example.invalid/owner/mine", "builtin:codemode"
      When the root has delegated to "a"
      Then the tools of the root include mine, codemode
      And the tools of "a" are exactly read, bell, deploy

    @EXT01 @EXT01.6
    Scenario: A child borrows the provider of an extension that is kept out, or is told why its process cannot
      Given the user has the extension "gateway.ts":
        """
        const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
        export default (pi) => pi.registerProvider("gateway", {
          baseUrl: `${process.env.SCRIPTED_URL}/v1`, api: "openai-completions", apiKey: "gateway-key",
          oauth: { name: "Gateway", login() {}, refreshToken() {}, getApiKey() {} },
          models: [{ id: "own", name: "Own", reasoning: false, input: ["text"], cost, contextWindow: 100000, maxTokens: 1000 }],
        });
        """
      And the user sets exclude_extensions to a list of "gateway"
      And the user has the role "near" with "model: gateway/own"
      And the user has the role "apart" with "model: gateway/own\nisolation: process"
      When the root has delegated to "a" as "near"
      Then "a" sends the key "gateway-key"
      When the root delegates to "b" as "apart"
      Then the call fails with MODEL_UNAVAILABLE saying "exclude_extensions keeps out gateway.ts"

    @EXT01 @EXT01.4 @process @extra
    Scenario: A role's key adds to the setting, for that role alone
      Given Pi's settings include packages listing "/home/package", "/home/user/checkpoints"
      And the user has the role "quiet" with "exclude_extensions: bell, nothing-*\nallowSubagents: true"
      When the root has delegated to "a" as "quiet"
      And "a" has delegated to "x"
      Then the tools of "a" are exactly read, bash, edit, write, deploy, subagent, ask_subagent
      And the tools of "a > x" are exactly read, bash, edit, write, bell, deploy

    @EXT01 @EXT01.4
    Scenario: The setting wins over a role that asks for the extension, and the report says so
      Given the user has the role "undoer" with "extensions: ~/checkpoints, ../extensions/bell.ts"
      When the root has delegated to "a" as "undoer"
      Then the tools of "a" are exactly read, bash, edit, write, bell
      When "a" answers "Done."
      Then the root is given a report from "a" saying "It ran without the extension @acme/pi-rewind: its role asks for it"
      And "/work/app/loads" does not exist

    @EXT01 @EXT01.3
    Scenario: /agents extensions tells what loads, at what cost, and what is kept out
      Given Pi's settings include packages listing "/home/package", "/home/user/checkpoints"
      And the user has the role "quiet" with "exclude_extensions: b*l"
      When the user writes "/agents extensions"
      Then a line of what the user was told matches "^A child loads these for each task, in about [1-9]\d* ms:$"
      And a line of what the user was told matches "^  bell.ts  [1-9]\d* ms  /home/user/.pi/agent/extensions/bell.ts$"
      And what the user was told says 'builtin:mcp  built in…Kept out:\n  @acme/pi-rewind  by "pi-rewind"…"exclude_extensions"'
      And what the user was told does not say "shares"
      And what the user was told does not say "pi-subagent-tree"
      And the file "/work/app/loads" says "rewind;" once
      When the user writes "/agents extensions quiet"
      Then what the user was told says 'A child with the role quiet…Kept out:…bell.ts  by "b*l"'

  Rule: An extension's dependencies are loaded once for each process

    @EXT01 @EXT01.5
    Scenario Outline: /agents extensions tells whether an extension that is written in <file> shares state, and both remedies work
      Given the file "/home/user/db/package.json" holds '{"name": "db", "type": "module", "pi": {"extensions": ["main.js"]}}'
      And the file "/home/user/db/main.js" holds 'export { default } from "<import>";'
      And the file "/home/user/db/<file>":
        """
        let connection = "none";
        export default (pi) => {
          connection = "new";
          pi.on("session_start", () => { connection = "open"; });
          pi.on("session_shutdown", () => { connection = "closed"; });
          pi.registerTool({ name: "connection", description: "Its state", parameters: { type: "object", properties: {} },
            execute: async () => ({ content: [{ type: "text", text: `It is ${connection}.` }] }) });
        };
        """
      And Pi's settings include packages listing "/home/package", "/home/user/db"
      And the user has the role "apart" with "isolation: process"
      And the user has the role "without" with "exclude_extensions: db"
      When the user writes "/agents extensions"
      Then a line of what the user was told matches "^  db  <remark>  /home"
      When the root has an idle agent "a" as "apart"
      And the root has an idle agent "b" as "without"
      And the root calls connection
      Then the result says "It is open."
      When the root has an idle agent "c"
      And the root calls connection
      Then the result says "It is <afterwards>."

      Examples:
        | file                        | import         | remark                                         | afterwards |
        | node_modules/pool/index.mjs | pool/index.mjs | loaded once, shares module state with the root | closed     |

      @extra
      Examples:
        | file    | import    | remark    | afterwards |
        | pool.js | ./pool.js | [0-9]+ ms | open       |
        | pool.ts | ./pool.ts | [0-9]+ ms | open       |

  Rule: A child fetches nothing that the root has tried to fetch

    Pi is offline here. So an extension notes each package that Pi would go to the network for: a temporary one that
    is given by its address, and a missing one that Pi is allowed to install.

    Background:
      Given the user has the extension "fetches.ts":
        """
        import fs from "node:fs";
        import { DefaultPackageManager } from "@earendil-works/pi-coding-agent";
        const { prototype } = DefaultPackageManager;
        const real = (prototype.unwatched ??= prototype.resolvePackageSources);
        prototype.resolvePackageSources = async function (sources, found, onMissing) {
          for (const { pkg, scope } of sources.filter(({ pkg }) => /^(git|npm):/.test(pkg))) {
            const installs = !this.getInstalledPath(pkg, scope) && (await onMissing?.(pkg)) !== "skip";
            if (scope === "temporary" || installs) fs.appendFileSync("/work/app/fetches", `${pkg};`);
          }
          return real.call(this, sources, found, onMissing);
        };
        export default () => {};
        """
      And an extension at "/home/user/.pi/agent/tmp/extensions/git-example.invalid/b304dde2/owner/tools/extensions/git.ts" with the tool from_git

    @EXT04 @EXT04.1 @extra
    Scenario: A child reads the packages of -e from where the root has them, and leaves a missing one missing
      Given an extension at "/home/user/.pi/agent/tmp/extensions/npm/f35b2129/node_modules/tools/extensions/npm.ts" with the tool from_npm
      And the file "/home/user/.pi/agent/tmp/extensions/npm/f35b2129/node_modules/tools/package.json" holds '{"name": "tools", "version": "1.0.0"}'
      And Pi is started with "-e git:example.invalid/owner/tools -e npm:tools"
      And Pi's settings include packages listing "/home/package", "git:example.invalid/owner/missing"
      And the user has the role "deployer" with "extensions: git:example.invalid/owner/tools"
      When the root has delegated to "a"
      And the root has delegated to "b" as "deployer"
      Then the tools of the root include from_git, from_npm
      And the tools of "a" include from_git, from_npm
      And "/work/app/fetches" does not exist

    @EXT04 @EXT04.1 @extra
    Scenario: A package that only a role names is fetched once, and one that the user has installed is not
      Given an extension at "/home/user/.pi/agent/git/example.invalid/owner/mine/extensions/mine.ts" with the tool mine
      And Pi's settings include packages listing "/home/package", "git:example.invalid/owner/mine"
      And the user has the role "deployer" with "extensions: git:example.invalid/owner/tools, git:example.invalid/owner/mine"
      When the root has delegated to "a" as "deployer"
      And the root has delegated to "b" as "deployer"
      Then the tools of "b" include from_git, mine
      And the file "/work/app/fetches" is:
        """
        git:example.invalid/owner/tools;
        """

    @EXT04 @EXT04.1 @extra
    Scenario: A package that only another project has is installed for the child that works there
      Given the trusted project "/work/app" allows "/work/other"
      And the user has trusted "/work/other"
      And the file "/work/other/.pi/settings.json" holds '{"packages": ["git:example.invalid/owner/theirs"]}'
      When the root has delegated to "a" in "/work/other"
      Then the file "/work/app/fetches" says "owner/theirs;"

  Rule: What the root did to start does not get in a child's way, or the user's

    @EXT04 @EXT04.1 @process
    Scenario: Built-in extensions that are given to -e do not keep a child from starting
      Given Pi is started with "--no-extensions -e /home/package -e builtin:llama.cpp -e builtin:codemode"
      And the user has the role "scripter" with "tools: read, codemode"
      When the root has delegated to "a" as "scripter"
      Then the tools of "a" are exactly read, codemode

    @EXT04 @EXT04.2 @process
    Scenario: A start-up notice is shown once, and what an extension says later is always shown
      Given the user has the extension "hello.ts":
        """
        export default (pi) => {
          const self = {};
          pi.events.emit("subagents:child:identify", self);
          let ui;
          pi.on("session_start", (_event, ctx) => {
            ui = ctx.ui;
            ui.notify("Hello is ready.");
            if (self.isChild) ui.notify("Hello has no licence.", "error");
          });
          pi.on("session_shutdown", () => { if (self.isChild) ui.notify("Hello is leaving."); });
        };
        """
      And the file "/home/user/own.ts" holds 'export default (pi) => pi.on("session_start", (_event, ctx) => ctx.ui.notify("Own is ready."));'
      And the user has the role "own" with "extensions: ~/own.ts"
      When the root has an idle agent "a"
      And the root has an idle agent "b"
      And the root has an idle agent "c" as "own"
      And the root has an idle agent "d" as "own"
      Then what the user was told is:
        """
        Hello is ready.
        [subagent: a] Hello has no licence.
        [subagent: a] Hello is leaving.
        [subagent: b] Hello is leaving.
        [subagent: c] Own is ready.
        """
