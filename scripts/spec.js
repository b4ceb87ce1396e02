import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exec, Failure } from "./exec.js";

/** Runs the chosen scenarios on the fake SDK and then on the real Pi, since an ID may have only one kind. */
export async function runChosenScenarios(args) {
  const directory = mkdtempSync(join(tmpdir(), "pst-spec-"));
  let matched = false;
  try {
    for (const profile of ["default", "real"]) {
      const report = join(directory, `${profile}.json`);
      console.error(`\n== Profile: ${profile}`);
      await exec("cucumber-js", ["-p", profile, "--format", `json:${report}`, ...args]);
      // An argument such as --help runs nothing.
      if (!existsSync(report)) return;
      matched ||= JSON.parse(readFileSync(report, "utf8")).length > 0;
    }
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
  // Cucumber calls an empty run a success, which would hide a mistyped ID.
  if (!matched) throw new Failure(`No scenario matches: ${args.join(" ")}`);
}
