/** The site on a real nginx, beside symbol stores, with a second nginx as another origin. */
import { cpSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { test as base, expect } from '@playwright/test';
import { ALLOW_CORS, type Nginx, startNginx } from '../../tests/support/nginx.ts';
import { ROOT } from '../../tests/support/paths.ts';
import { App } from './app.ts';

/** The manual's proxy, with `upstream` in place of each public server. */
function documentedProxy(upstream: string) {
  const manual = readFileSync(path.join(ROOT, 'docs/symbols.md'), 'utf8');
  const block = /```nginx\n(.*?)```/s.exec(manual)?.[1] ?? '';
  const local = block
    .replaceAll(/https:\/\/[\w.-]+\/(download\/symbols\/)?/g, `${upstream}$1`)
    .replace(/^\s*resolver .*$/m, '');
  // Nothing may be left that leads off this machine.
  expect(local.replaceAll(upstream, '')).not.toMatch(/:\/\/|resolver/);
  return local;
}

export interface Hosts {
  /** Serves the page in `app/`. */
  site: Nginx;
  /** `store/` allows other origins and `private/` does not. The others are views of `store/`. */
  other: Nginx;
}

/** Every test also fails on an error in the page's console, or a request to any other host. */
export const test = base.extend<{ app: App }, { hosts: Hosts }>({
  hosts: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads the fixtures needed from this pattern.
    async ({}, use) => {
      const other = await startNginx(`
        location /store/ { ${ALLOW_CORS} }
        location /moved/ { ${ALLOW_CORS} rewrite ^/moved/(.*) /store/$1 redirect; }
        location /whole/ { ${ALLOW_CORS} alias root/store/; max_ranges 0; }
        location /slow/ { ${ALLOW_CORS} alias root/store/; limit_rate 20k; }
        location /private/ { alias root/store/; }
        location /download/symbols/ { rewrite ^/download/symbols/(.*) /private/$1?sig=a%2Bb redirect; }`);
      const site = await startNginx(documentedProxy(other.url));
      cpSync(path.join(ROOT, 'dist/site'), path.join(site.root, 'app'), { recursive: true });
      await use({ site, other });
      await Promise.all([site.stop(), other.stop()]);
    },
    { scope: 'worker' },
  ],
  app: async ({ page, hosts: { site, other } }, use, info) => {
    rmSync(path.join(site.root, 'app/config.json'), { force: true });
    rmSync(path.join(other.root, 'store'), { force: true, recursive: true });
    await Promise.all([site.takeLog(), other.takeLog()]);
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => {
      if (message.type() === 'error' && !message.text().includes('/private/'))
        faults.push(message.text());
    });
    page.on('request', (request) => {
      const url = request.url();
      if (![site.url, other.url, 'blob:', 'file:', 'data:'].some((start) => url.startsWith(start)))
        faults.push(`requested ${url}`);
    });
    await page.goto(`${site.url}app/`);
    await use(new App(page, info.outputPath()));
    expect(faults).toEqual([]);
  },
});
