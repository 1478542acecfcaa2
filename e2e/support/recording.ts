/** Records a Perfetto trace of a Chromium of its own, while that shows pages served from here. */
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type CDPSession, chromium, type LaunchOptions } from '@playwright/test';

export interface BusyPage {
  /** Under .test. Each site gets a renderer of its own. */
  host: string;
  title: string;
  /** The name of the function that the page spends its time in. */
  work: string;
}

export const BUSY_MS = 400;

function html({ title, work }: BusyPage) {
  return `<!doctype html><meta charset="utf-8"><title>${title}</title><script>
    function ${work}() {
      let sum = 0;
      for (const end = performance.now() + ${BUSY_MS}; performance.now() < end; )
        for (let i = 0; i < 1e5; i++) sum += Math.sqrt(i);
      return sum;
    }
  </script>`;
}

async function endTracing(session: CDPSession) {
  const completed = new Promise<string>((resolve) =>
    session.once('Tracing.tracingComplete', ({ stream = '' }) => resolve(stream)),
  );
  await session.send('Tracing.end');
  const handle = await completed;
  const pieces: Buffer[] = [];
  for (;;) {
    const { data, base64Encoded, eof } = await session.send('IO.read', { handle });
    pieces.push(Buffer.from(data, base64Encoded ? 'base64' : 'utf8'));
    if (eof) return Buffer.concat(pieces);
  }
}

export async function recordChromium(pages: BusyPage[], launchOptions: LaunchOptions) {
  const server = createServer((request, response) => {
    const page = pages.find(({ host }) => request.headers.host?.startsWith(`${host}:`));
    response.writeHead(page ? 200 : 404, { 'Content-Type': 'text/html' }).end(page && html(page));
  });
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  const browser = await chromium.launch(launchOptions);
  try {
    const session = await browser.newBrowserCDPSession();
    await session.send('Tracing.start', {
      transferMode: 'ReturnAsStream',
      streamFormat: 'proto',
      traceConfig: { includedCategories: ['toplevel', 'disabled-by-default-v8.cpu_profiler'] },
    });
    const context = await browser.newContext();
    for (const { host, work } of pages) {
      const tab = await context.newPage();
      await tab.goto(`http://${host}:${(server.address() as AddressInfo).port}/`);
      // V8 starts its profiler a moment after the page, and holds the last samples back.
      for (let round = 0; round < 3; round++) await tab.evaluate(`${work}()`);
    }
    return await endTracing(session);
  } finally {
    await browser.close();
    server.close();
  }
}
