/** What can happen to a file, and to the disk. */
import assert from "node:assert/strict";
import { hostname } from "node:os";
import { basename, dirname } from "node:path";
import { defineParameterType, Given, Then, When } from "@cucumber/cucumber";
import { defineSubject } from "../support/parameters.ts";
import { inStore } from "./store.ts";

const edit = (change) => (fs, path) => fs.writeFileSync(path, change(fs.readFileSync(path, "utf8")));
const editJson = (change) =>
  edit((text) => {
    const file = JSON.parse(text);
    change(file, Object.values(file.children));
    return JSON.stringify(file);
  });

const CHANGES = {
  deleted: (fs, path) => fs.rmSync(path, { recursive: true }),
  emptied: edit(() => ""),
  "overwritten with junk": edit(() => "not JSON at all\n"),
  "replaced by a symlink": (fs, path) => {
    fs.renameSync(path, `${path}.moved`);
    fs.symlinkSync(`${path}.moved`, path);
  },

  renamed: (fs, path) => fs.renameSync(path, `${path}-renamed`),
  "moved to another folder": (fs, path) => {
    fs.mkdirSync(`${dirname(path)}/archive`);
    fs.renameSync(path, `${dirname(path)}/archive/${basename(path)}`);
  },
  // Permissions would not stop a test that runs as root.
  "made unwritable": (fs, path) => {
    fs.renameSync(path, `${path}.aside`);
    fs.mkdirSync(path);
  },
  "made writable again": (fs, path) => {
    fs.rmdirSync(path);
    fs.renameSync(`${path}.aside`, path);
  },
  "saved unchanged": edit((text) => text),
  "saved with a BOM": edit((text) => `\ufeff${text}`),
  "saved with CRLF": edit((text) => text.replaceAll("\n", "\r\n")),
  "saved with CR": edit((text) => text.replaceAll("\n", "\r")),
  "saved with blank lines on top": edit((text) => `\n \n${text}`),
  "saved with spaces after each line": edit((text) => text.replaceAll("\n", " \t\n")),
  "saved as UTF-16": edit((text) => Buffer.from(`\ufeff${text}`, "utf16le")),
  "saved as Windows-1252": edit((text) => Buffer.from(text, "latin1")),

  // Histories
  "damaged in the middle": edit((text) => text.replace(/\n\{(?=.*"role":"user")/, "\n#")),
  "cut off in its last line": edit((text) => `${text}{"type":"message","id":"tor`),
  "given a late entry by its first task": edit((text) => {
    const { id, ...first } = JSON.parse(text.split("\n").find((line) => line.includes('"role":"user"')));
    return `${text}${JSON.stringify({ ...first, id: "late", parentId: id })}\n`;
  }),
  "stripped of its header": edit((text) => text.slice(text.indexOf("\n") + 1)),
  "given a second header": edit((text) => `${text}{"type":"session","id":"other","parentId":null}\n`),
  "given a line that is no entry": edit((text) => `${text}null\n`),
  "given another session's id": edit((text) => text.replace(/"id":"[^"]*"/, '"id":"other"')),

  // Parent files
  "given another root": editJson((file) => Object.assign(file.root, { sessionId: "other" })),
  "given another owner": editJson((file) => Object.assign(file.owner, { sessionId: "other" })),
  "given another parent": editJson((file) =>
    Object.assign(file, { parent: { sessionId: "other", sessionFile: "/other" } }),
  ),
  "given no parent": editJson((file) => Object.assign(file, { parent: null })),
  "given a later format": editJson((file) => Object.assign(file, { schemaVersion: 2 })),
  "given a child twice": editJson((file, [child]) => Object.assign(file.children, { twin: child })),
  "given its root as a child": editJson((file, [child]) => Object.assign(child, file.root)),
  "given a child with no role": editJson((_file, [child]) => Object.assign(child, { roleSnapshot: null })),
  "given a child with no id": editJson((_file, [child]) => Object.assign(child, { sessionId: "" })),
  "given a child with no history": editJson((_file, [child]) => Object.assign(child, { sessionFile: "" })),
  "given a child with half a branch": editJson((_file, [child]) => Object.assign(child, { branch: { name: "b" } })),

  // The lock's owner file
  "written by another machine": edit((text) => text.replace(` ${hostname()} `, " another-machine ")),
};

defineParameterType({
  name: "change",
  regexp: new RegExp(Object.keys(CHANGES).join("|")),
  transformer: (name) => ({ apply: CHANGES[name] }),
});

defineSubject("file", {
  "the history of NAME": (world, agent) => world.history(agent),
  "the file of NAME": (world, agent) => world.parentFile(agent).path,
  "the lock's directory": (world) => inStore(world, "locks").find((path) => !path.endsWith(".owner")),
  "the lock's owner file": (world) => inStore(world, "locks").find((path) => path.endsWith(".owner")),
  "the previous session's file": (world) => world.previousSession.sessionFile,
  NAME: (world, path) => world.machine.actual(path),
});

const contentOf = (fs, path) => fs.existsSync(path) && fs.statSync(path).isFile() && fs.readFileSync(path);

When("{file} is {change}", function (locate, { apply }) {
  const path = locate();
  apply(this.machine.fs, path);
  this.changed = { path, content: contentOf(this.machine.fs, path) };
});

When("{file} is edited from {string} to {string}", function (locate, from, to) {
  const { fs } = this.machine;
  const path = locate();
  assert(contentOf(fs, path).includes(from), `${path} does not hold ${from}`);
  edit((text) => text.replaceAll(from, to))(fs, path);
  this.changed = { path, content: contentOf(fs, path) };
});

Then("{file} has the mode {word}", function (locate, mode) {
  assert.equal((this.machine.fs.statSync(locate()).mode & 0o777).toString(8), mode);
});

Then(/^(the error names that file, which|that file) is left as it was$/, async function (subject) {
  const { path, content } = this.changed;
  if (subject !== "that file") assert((await this.result()).text.includes(this.machine.shown(path)));
  assert.deepEqual(contentOf(this.machine.fs, path), content);
});

When("the history of {agent} is moved to {string}, and its record follows", function (agent, path) {
  const { fs, actual } = this.machine;
  const history = this.history(agent);
  fs.renameSync(history, actual(path));
  edit((text) => text.replace(history, actual(path)))(fs, this.parentFile("root").path);
});

Given("the history of {agent} gains {int} messages", function (agent, count) {
  const entries = this.entries(this.history(agent));
  const reply = entries.findLast(({ message }) => message?.role === "assistant");
  const lines = Array.from({ length: count }, (_, at) => {
    const content = [{ type: "text", text: `Message ${at + 1}` }];
    const message = at % 2 ? { ...reply.message, content } : { role: "user", content, timestamp: 0 };
    return `${JSON.stringify({ ...reply, id: `m${at}`, parentId: at ? `m${at - 1}` : entries.at(-1).id, message })}\n`;
  });
  this.machine.fs.appendFileSync(this.history(agent), lines.join(""));
});

const DISKS = {
  "is full": (operation) => operation === "writeFile" || operation === "appendFile",
  "is read-only": (operation) => !/^(l?stat|readFile)$/.test(operation) && "EROFS",
  "is unreadable": (operation) => operation === "lstat" && "EACCES",
  "works again": () => false,
};

Given(
  /^the disk (is full|is read-only|is unreadable|works again|refuses to save an agent as \w+)$/,
  function (condition) {
    const state = `"state":"${condition.split(" ").at(-1)}"`;
    const refusesState = (operation, _path, content) => operation === "writeFile" && content.includes(state);
    this.machine.refuses = DISKS[condition] ?? refusesState;
  },
);
