/** Files, whoever they belong to. */
import assert from "node:assert/strict";
import nodeFs from "node:fs";
import { dirname, join, relative } from "node:path";
import { Given, Then } from "@cucumber/cucumber";
import { PI_PACKAGE, REPOSITORY } from "../../test/support/sandbox.ts";
import { meant } from "../support/matching.ts";

/** A symlink counts as a file. */
export function filesUnder(fs, path) {
  if (!fs.lstatSync(path).isDirectory()) return [path];
  return fs.readdirSync(path).flatMap((name) => filesUnder(fs, join(path, name)));
}

Given("the file {string}:", function (path, content) {
  this.write(path, content);
});

Given("the file {string} holds {string}", function (path, content) {
  this.write(path, meant(content));
});

Given("these files:", function (table) {
  for (const [path, content] of table.raw()) this.write(path, meant(content));
});

Given(/^the directory "([^"]*)"(?: has (\d+) more role files)?$/, function (path, count) {
  this.machine.fs.mkdirSync(this.machine.actual(path), { recursive: true });
  for (let n = 0; n < count; n++)
    this.write(`${path}/role-${n}.md`, `---\ndescription: Specialist number ${n}, for work that needs one\n---\nWork.`);
});

Given("{string} is a symlink to {string}", function (path, target) {
  const { fs, actual } = this.machine;
  fs.mkdirSync(dirname(actual(path)), { recursive: true });
  fs.symlinkSync(actual(target), actual(path));
});

Given(/^(the|Pi's) example "([^"]*)" is copied to "([^"]*)"$/, function (whose, example, path) {
  const source =
    whose === "the" ? join(REPOSITORY, "examples", example) : join(PI_PACKAGE, "examples/extensions", example);
  for (const file of filesUnder(nodeFs, source))
    this.write(join(path, relative(source, file)), nodeFs.readFileSync(file));
});

Then(/^"([^"]*)" (exists|does not exist)$/, function (path, claim) {
  assert.equal(this.machine.fs.existsSync(this.machine.actual(path)), claim === "exists");
});

Then("the only files under {string} are {names}", function (directory, expected) {
  const root = this.machine.actual(directory);
  const files = filesUnder(this.machine.fs, root).map((path) => relative(root, path));
  assert.deepEqual(files.sort(), expected.sort());
});

Then("no file under {string} contains {string}", function (directory, text) {
  const { fs, actual } = this.machine;
  const files = filesUnder(fs, actual(directory));
  assert(files.length > 0);
  assert.deepEqual(
    files.filter((path) => fs.readFileSync(path, "utf8").includes(text)),
    [],
  );
});

Then("nothing under {string} has been read", function (directory) {
  const { fs, reads } = this.machine;
  assert(reads.length > 0 && fs.existsSync(directory));
  assert.deepEqual(
    reads.filter((path) => path.startsWith(directory)),
    [],
  );
});
