import { defineConfig } from "vitest/config";

// Time limits only end a test that hangs. Speed is measured by the benchmarks.
export default defineConfig({
  test: {
    // Most tests spend their time waiting for real daemons.
    maxWorkers: 4,
    projects: [
      {
        test: {
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: ["test/lab/**"],
          // The simulations make much short-lived garbage, and no core is free to help with it.
          execArgv: ["--max-semi-space-size=64", "--single-threaded-gc"],
          globalSetup: "test/support/inventory-once.ts",
          // Where it is set, loading the file triples the cost of starting Node, and these tests stay on loopback.
          env: { NODE_EXTRA_CA_CERTS: "" },
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { requireAssertions: true, poll: { timeout: 45_000, interval: 100 } },
        },
      },
      {
        test: {
          name: "lab",
          include: ["test/lab/**/*.test.ts"],
          testTimeout: 240_000,
          hookTimeout: 600_000,
          expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 400 } },
        },
      },
    ],
  },
});
