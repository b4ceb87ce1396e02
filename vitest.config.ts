import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These tests start real Pi processes. The limits only turn a hang into a failure.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
