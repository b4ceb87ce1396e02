/** Scenarios that use the packages in test/published. In those tagged @bun, Pi is a standalone binary. */
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Before } from "@cucumber/cucumber";
import { PI_PACKAGE, REPOSITORY } from "../../test/support/sandbox.ts";
// Hooks run in the order of their loading, and these need the machine.
import "./world.ts";

const INSTALLED = join(REPOSITORY, "test/published/node_modules");
const BUN = join(INSTALLED, `@oven/bun-linux-${process.arch === "arm64" ? "aarch64" : "x64-baseline"}/bin/bun`);

/** Follows Pi's own `build:binary` script, less its workers. Pi's bundle for Node does not start on this Bun. */
async function buildBinary({ root, env }) {
  const cwd = fs.mkdtempSync(join(root, "binary-"));
  const flags = ["--no-compile-autoload-bunfig", "--no-compile-autoload-dotenv", "--compile-autoload-package-json"];
  const args = ["build", "--compile", ...flags, join(PI_PACKAGE, "dist/bun/cli.js"), "--outfile", "pi"];
  await promisify(execFile)(BUN, args, { cwd, env: { HOME: env.HOME } });
  fs.cpSync(join(PI_PACKAGE, "package.json"), join(cwd, "package.json"));
  fs.cpSync(join(PI_PACKAGE, "dist/modes/interactive/theme"), join(cwd, "theme"), { recursive: true });
  return join(cwd, "pi");
}

Before("@EXT03 or @SAFE04.2 or @SET06.8 or @bun", () => {
  assert(fs.existsSync(INSTALLED), "test/published is not installed. Any run of `npm run spec` installs it.");
});

Before("@bun", async function () {
  const { sandbox } = this.machine;
  sandbox.pi = [await buildBinary(sandbox)];
});
