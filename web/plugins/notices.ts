import fs from 'node:fs';
import path from 'node:path';
import type { Plugin } from 'vite';

const PACKAGE = /^(.*\/node_modules\/((?:@[^/]+\/)?[^/]+))\//;

function licenceIn(folder: string): string {
  const file = fs.readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  if (!file) throw new Error(`${folder} is in the bundle, and has no licence file`);
  return fs.readFileSync(path.join(folder, file), 'utf8');
}

/** Emits notices.txt: the module's, from cmake/notices.cmake, and those of the bundled packages. */
export function notices(ofModule: string): Plugin {
  return {
    name: 'tracedrop-notices',
    generateBundle(_, bundle): void {
      if (!fs.existsSync(ofModule)) this.error(`${ofModule} is missing: run npm run build:wasm`);
      const ids = Object.values(bundle).flatMap((file) =>
        file.type === 'chunk' ? file.moduleIds : [],
      );
      const folders = new Map<string, string>();
      for (const id of ids.sort()) {
        const [, folder, name] = PACKAGE.exec(id) ?? [];
        if (folder && name) folders.set(name, folder);
      }
      const packages = [...folders].map(
        ([name, folder]) => `======== ${name} ========\n\n${licenceIn(folder)}\n`,
      );
      // The byte order mark stands in for the charset that plain hosts do not send.
      const source = ['\ufeff', fs.readFileSync(ofModule, 'utf8'), ...packages].join('');
      this.emitFile({ type: 'asset', fileName: 'notices.txt', source });
    },
  };
}
