/** Installs the working tree as a user would. It reaches nothing beyond loopback. */
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { After, Given, Then } from "@cucumber/cucumber";
import { PiProcess } from "../../test/support/pi-process.ts";
import { REPOSITORY } from "../../test/support/sandbox.ts";
import { filesUnder } from "./files.ts";

const readJson = (path) => JSON.parse(fs.readFileSync(path, "utf8"));

async function run({ sandbox }, cwd, program, ...args) {
  return (await promisify(execFile)(program, args, { cwd, env: sandbox.env })).stdout;
}

async function runPi(install, ...args) {
  const pi = new PiProcess(install.sandbox, args);
  install.cleanUps.push(() => pi.kill());
  pi.child.stdin.end();
  assert.equal((await pi.exited).code, 0, `pi ${args.join(" ")}\n${pi.stdout}${pi.stderr}`);
}

async function listen(install, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  install.cleanUps.push(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** A registry of the lock file's run-time packages, repacked from node_modules. Anything else is a 404. */
async function serveRegistry(install) {
  const routes = new Map();
  const server = createHttpServer((request, response) => {
    const body = routes.get(decodeURIComponent(request.url));
    response.writeHead(body ? 200 : 404, { connection: "close" }).end(body);
  });
  const url = `http://${await listen(install, server)}`;
  for (const [path, { dev, devOptional, peer }] of Object.entries(
    readJson(join(REPOSITORY, "package-lock.json")).packages,
  )) {
    if (!path || dev || devOptional || peer) continue;
    const found = readJson(join(REPOSITORY, path, "package.json"));
    const { name, version } = found;
    const staging = fs.mkdtempSync(join(install.sandbox.root, "repack-"));
    const filter = (source) => basename(source) !== "node_modules";
    fs.cpSync(join(REPOSITORY, path), join(staging, "package"), { recursive: true, filter });
    await run(install, staging, "tar", "-czf", "package.tgz", "package");
    const tarball = `/${name}/-/${basename(name)}-${version}.tgz`;
    const { versions } = JSON.parse(routes.get(`/${name}`) ?? "{}");
    const release = { ...found, dist: { tarball: url + tarball } };
    routes.set(tarball, fs.readFileSync(join(staging, "package.tgz")));
    routes.set(`/${name}`, JSON.stringify({ name, versions: { ...versions, [version]: release } }));
  }
  return url;
}

/** What a clone would hold if everything were committed now. */
async function copyWorkingTree(install) {
  const copy = join(install.sandbox.root, "owner/pi-subagent-tree");
  // The sandbox's home has no Git settings, and CI may check out as another user.
  const list = ["-c", `safe.directory=${REPOSITORY}`, "ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  for (const file of (await run(install, REPOSITORY, "git", ...list)).split("\0")) {
    if (file && fs.existsSync(join(REPOSITORY, file))) fs.cpSync(join(REPOSITORY, file), join(copy, file));
  }
  // A repacked tarball has another checksum than the published one, and another address.
  const lock = readJson(join(copy, "package-lock.json"));
  const text = JSON.stringify(lock, (key, value) => (key === "integrity" || key === "resolved" ? undefined : value));
  fs.writeFileSync(join(copy, "package-lock.json"), text);
  return copy;
}

/** One `git daemon` per connection, so that the port is ours from the start and nothing needs waiting for. */
function serveGit(install, base) {
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    const args = ["daemon", "--inetd", "--export-all", "--log-destination=none", `--base-path=${base}`];
    spawn("git", args, { env: install.sandbox.env, stdio: [socket, socket, "ignore"] });
    socket.destroy();
  });
  return listen(install, server);
}

/** Each prepares the copy as the README says, and returns the argument of `pi install`. */
const SOURCES = {
  async "a directory"(install, copy) {
    await run(install, copy, "npm", "ci", "--omit=dev", "--legacy-peer-deps");
    return copy;
  },
  async "the packed tarball"(install, copy) {
    const [{ name, filename }] = JSON.parse(await run(install, copy, "npm", "pack", "--json"));
    return `npm:${name}@file:${join(copy, filename)}`;
  },
  async "a local Git URL"(install, copy) {
    const author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    await run(install, copy, "git", "init");
    await run(install, copy, "git", "add", ".");
    await run(install, copy, "git", ...author, "commit", "-m", "Working tree");
    return `git:git://${await serveGit(install, dirname(dirname(copy)))}/owner/pi-subagent-tree`;
  },
};

Given(/^the package is installed with "pi install" from (.+)$/, async function (source) {
  const { sandbox } = this.machine;
  this.install = { sandbox, cleanUps: [] };
  sandbox.merge("settings.json", { packages: [] });
  Object.assign(sandbox.env, {
    // The shared one is inside the checkout.
    TMPDIR: fs.mkdtempSync(join(sandbox.root, "tmp-")),
    npm_config_registry: await serveRegistry(this.install),
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  });
  await runPi(this.install, "install", await SOURCES[source](this.install, await copyWorkingTree(this.install)));
});

Then("the installed package has its dependencies and none of its dev dependencies", function () {
  const paths = filesUnder(fs, this.machine.sandbox.root);
  const installed = (names) =>
    Object.keys(names).filter((name) => paths.some((path) => path.endsWith(`node_modules/${name}/package.json`)));
  const { dependencies, devDependencies } = readJson(join(REPOSITORY, "package.json"));
  assert.deepEqual(installed(dependencies), Object.keys(dependencies));
  assert.deepEqual(installed(devDependencies), []);
});

After(async function () {
  for (const cleanUp of this.install?.cleanUps.toReversed() ?? []) await cleanUp();
});
