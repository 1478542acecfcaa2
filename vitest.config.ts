import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{tests,wasm,web}/**/*.test.{ts,tsx}'],
    // The default leaves one core idle, which is half of a small machine.
    maxWorkers: '100%',
    // Many tests read whole traces or start other programs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
