import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // The default leaves one core idle, which is half of a small machine.
    maxWorkers: "100%",
    // Random frontmatter makes YAML warn at length. Pi's command line prints no warnings either.
    execArgv: ["--disable-warning=YAMLWarning"],
    // These tests start real Pi processes. The limits only turn a hang into a failure.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
