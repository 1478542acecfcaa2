import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { ROOT } from '../../tests/support/paths.ts';

const FOLDER = '/some/folder/';
const POLICY = [
  "default-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "worker-src 'self'",
].join('; ');

// Nothing for .wasm, as on many hosts.
const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain',
};

/** Serves dist/site as an unhelpful host would: plain HTTP, in a folder, under a strict policy. */
export async function serveSite() {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? '', 'http://site.test');
    const name = pathname.slice(FOLDER.length) || 'index.html';
    const body =
      pathname.startsWith(FOLDER) &&
      (await readFile(path.join(ROOT, 'dist/site', name)).catch(() => null));
    response.writeHead(body ? 200 : 404, {
      'Content-Type': TYPES[path.extname(name)] ?? 'application/octet-stream',
      'Content-Security-Policy': POLICY,
    });
    response.end(body || undefined);
  });
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  return {
    url: `http://site.test:${(server.address() as AddressInfo).port}${FOLDER}`,
    close: () => server.close(),
  };
}
