import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  publicDir: false,
  logLevel: 'warn',
  build: {
    // Also for browser.js: a library build would inline tracedrop.wasm, and this leaves its address.
    ssr: true,
    target: 'es2023',
    outDir: 'dist',
    emptyOutDir: false,
    rolldownOptions: {
      input: ['wasm/api/node.ts', 'wasm/api/browser.ts'],
      output: { entryFileNames: '[name].js', chunkFileNames: 'api.js' },
    },
  },
});
