import { defineConfig } from 'vitest/config';

const UNIT_TESTS = 'test/**/*.unit.test.ts';

// Only a failure reaches these: tests wait on conditions, and a busy machine must not fail them.
const TIMEOUTS = {
  testTimeout: 180_000,
  hookTimeout: 180_000,
  expect: { poll: { timeout: 60_000, interval: 50 } },
};

export default defineConfig({
  test: {
    // Most tests wait on real servers, so more files than cores can run at once.
    maxWorkers: 3,
    projects: [
      // A unit test needs no server, no other program and no build.
      { test: { ...TIMEOUTS, name: 'unit', include: [UNIT_TESTS] } },
      {
        test: {
          ...TIMEOUTS,
          name: 'product',
          include: ['test/**/*.test.ts'],
          exclude: [UNIT_TESTS, 'test/packaging/**'],
          globalSetup: 'test/support/cluster-pool.ts',
        },
      },
      // These install and build everything again, which takes minutes and needs the npm registry.
      { test: { ...TIMEOUTS, name: 'packaging', include: ['test/packaging/*.test.ts'] } },
    ],
  },
});
