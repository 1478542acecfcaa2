import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  publicDir: false,
  logLevel: 'warn',
  build: {
    ssr: 'wasm/cli/main.ts',
    target: 'node20',
    outDir: 'dist',
    // The page is built into the same folder.
    emptyOutDir: false,
    rolldownOptions: {
      output: {
        entryFileNames: 'tracedrop.js',
        banner: '#!/usr/bin/env node',
        codeSplitting: false,
      },
    },
  },
});
