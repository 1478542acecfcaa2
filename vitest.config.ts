import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{tests,wasm,web}/**/*.test.{ts,tsx}'],
    // Many tests read whole traces or start other programs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
