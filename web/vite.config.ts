import path from 'node:path';
import { defineConfig } from 'vite';
import { assets } from './plugins/assets.ts';
import { notices } from './plugins/notices.ts';
import { singleFile } from './plugins/single-file.ts';

const root = import.meta.dirname;
const built = path.join(root, '..', 'build', 'wasm');
const dist = path.join(root, '..', 'dist');

export default defineConfig({
  root,
  // Relative addresses, so that the site works from any folder.
  base: './',
  publicDir: false,
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  // A classic script, which a Blob can hold on a page opened from disk.
  worker: { format: 'iife' },
  plugins: [
    assets(path.join(built, 'tracedrop.wasm')),
    notices(path.join(built, 'notices.txt')),
    singleFile(path.join(dist, 'tracedrop.html')),
  ],
  build: {
    outDir: path.join(dist, 'site'),
    emptyOutDir: true,
    // A strict Content-Security-Policy refuses data: addresses.
    assetsInlineLimit: 0,
    modulePreload: false,
    target: ['chrome123', 'firefox128', 'safari17.5'],
  },
});
