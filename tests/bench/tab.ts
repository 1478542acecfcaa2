/** The built site in a fresh Chromium, with clocks inside the page. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium, type Page } from '@playwright/test';
import { App } from '../../e2e/support/app.ts';
import { serveSite } from '../../e2e/support/site.ts';
import config from '../../playwright.config.ts';
import { CHUNK_SIZE } from '../../wasm/api/source.ts';
import { ROOT } from '../support/paths';
import { CACHE, type Input } from './inputs';
import { pprofTotal } from './pprof-samples';
import { median } from './usage';

const PATIENCE_MS = 600_000;
/** The page measures the costs of modules again 300 ms after a change of options. */
const MODULE_COSTS_PAUSE_MS = 400;

/** Notes when the user last acted, and when the frame after each of the workers' answers was drawn. */
const PAGE_PROBE = `
  const probe = (window.probe = { acted: 0, ended: {}, shown: {}, answers: {}, pending: 0, longest: 0, json: 0 });
  for (const type of ['drop', 'input', 'change', 'click'])
    addEventListener(type, (event) => (probe.acted = event.timeStamp), true);
  new PerformanceObserver((list) => {
    for (const { duration } of list.getEntries()) probe.longest = Math.max(probe.longest, duration);
  }).observe({ type: 'longtask' });
  window.Worker = class extends Worker {
    #asked = new Map();
    constructor(...args) {
      super(...args);
      this.addEventListener('message', ({ data }) => {
        if (data.kind === 'progress') return;
        const [name, askedAt] = this.#asked.get(data.id);
        if (data.kind !== 'done' && name !== probe.mayFail) probe.failure = data.message;
        probe.ended[name] = performance.now();
        if (probe.answers) probe.answers[name] = data.result;
        if (data.result instanceof Uint8Array) probe.json += data.result.length;
        // The page renders an answer in the task after this one, and a new table's rows in the next.
        setTimeout(() => setTimeout(() => setTimeout(() => requestAnimationFrame(() => setTimeout(() => {
          if (askedAt >= probe.acted) probe.shown[name] = performance.now();
          probe.pending--;
        })))));
      });
    }
    postMessage(request) {
      this.#asked.set(request.id, [request.call === 'query' ? request.argument.name : request.call, performance.now()]);
      probe.pending++;
      super.postMessage(request);
    }
  };`;

/** This runs before the worker's own script, to reach its memory and its file. */
const WORKER_PROBE = `{
  const instantiate = WebAssembly.instantiate;
  WebAssembly.instantiate = async (...args) => {
    const instance = await instantiate(...args);
    self.probedMemory = instance.exports.memory;
    return instance;
  };
  addEventListener('message', ({ data }) => (self.probedFile ??= data.argument.file));
}`;

/**
 * This stops at the last byte as the page does, because Chromium may never answer a read past
 * it.
 */
const STREAM_THE_FILE = `(async () => {
  const start = performance.now();
  const reader = probedFile.stream().getReader({ mode: 'byob' });
  let size = 0;
  for (let buffer = new ArrayBuffer(${CHUNK_SIZE}); size < probedFile.size; ) {
    const { value, done } = await reader.read(new Uint8Array(buffer));
    if (done) break;
    size += value.length;
    buffer = value.buffer;
  }
  if (size !== probedFile.size) throw new Error('The file was not read to its end.');
  return (performance.now() - start) / 1000;
})()`;

export class Tab extends App {
  /** Seconds from the user's last act in `work` until the answer to the call or query is drawn. */
  async timed(answer: string, work: () => Promise<unknown>): Promise<number> {
    await this.settled();
    await this.page.evaluate('probe.shown = {}; probe.failure = null');
    await work();
    await this.until(`probe.shown.${answer} > probe.acted`);
    return this.page.evaluate(`(probe.shown.${answer} - probe.acted) / 1000`);
  }

  async until(condition: string): Promise<void> {
    const end = performance.now() + PATIENCE_MS;
    while (!(await this.page.evaluate(condition))) {
      const failure = await this.page.evaluate('probe.failure');
      if (failure || performance.now() > end)
        throw new Error(`${failure ?? `Never: ${condition}`}`);
      await this.page.waitForTimeout(100);
    }
  }

  /**
   * Waits until the page has no query pending, since an answer can lead to another query a frame
   * later.
   */
  async settled(): Promise<void> {
    do {
      await this.until('probe.pending === 0');
      await this.page.waitForTimeout(200);
    } while (await this.page.evaluate('probe.pending'));
  }

  load({ path }: Input): Promise<number> {
    return this.timed('overview', () => this.drop(path));
  }

  /** Seconds to export every process, which must add up to the generator's total. */
  async exportAll({ total }: Input): Promise<number> {
    await this.button('All').click();
    let exported = 0;
    const seconds = await this.timed('pprof', async () => {
      exported = pprofTotal(await this.download());
    });
    if (exported !== total) throw new Error(`Exported ${exported}, but the trace holds ${total}`);
    return seconds;
  }

  /** The core's last answer to a query. */
  async answer<Answer>(query: string): Promise<Answer> {
    return JSON.parse(await this.page.evaluate(`new TextDecoder().decode(probe.answers.${query})`));
  }

  /** Seconds that the trace's worker takes only to read its file. */
  async streamSeconds(): Promise<number> {
    await this.settled();
    const [worker] = this.page.workers();
    if (!worker) throw new Error('No trace is open.');
    return worker.evaluate(STREAM_THE_FILE);
  }

  /** The WebAssembly memory of all workers together. It never shrinks, so this is also its peak. */
  async wasmMegabytes(): Promise<number> {
    const sizes = this.page
      .workers()
      .map((worker) => worker.evaluate<number>('probedMemory.buffer.byteLength / 1e6'));
    return (await Promise.all(sizes)).reduce((sum, size) => sum + size, 0);
  }

  /** The CPU time of the page's own thread, and the JSON that it is sent, until `work` has settled. */
  async costOf(work: () => Promise<unknown>): Promise<{ ms: number; kilobytes: number }> {
    const session = await this.page.context().newCDPSession(this.page);
    await session.send('Performance.enable', { timeDomain: 'threadTicks' });
    const read = async () => {
      await this.settled();
      const { metrics } = await session.send('Performance.getMetrics');
      const seconds = metrics.find(({ name }) => name === 'TaskDuration')?.value ?? Number.NaN;
      return {
        ms: 1000 * seconds,
        kilobytes: await this.page.evaluate<number>('probe.json / 1e3'),
      };
    };
    const before = await read();
    await work();
    await this.page.waitForTimeout(MODULE_COSTS_PAUSE_MS);
    const after = await read();
    await session.detach();
    return { ms: after.ms - before.ms, kilobytes: after.kilobytes - before.kilobytes };
  }

  /** The peak resident size of the tab's process, which holds its workers too. It needs Linux. */
  async peakMiB(): Promise<number> {
    const session = await this.page.context().browser()?.newBrowserCDPSession();
    const { processInfo = [] } = (await session?.send('SystemInfo.getProcessInfo')) ?? {};
    const peaks = processInfo
      .filter(({ type }) => type === 'renderer')
      .map(({ id }) => /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, 'utf8'))?.[1]);
    return Math.max(...peaks.map(Number)) / 1024;
  }

  /** Stops keeping the workers' answers, which would count as the tab's memory. */
  async forgetAnswers(): Promise<void> {
    await this.page.evaluate('probe.answers = null');
  }

  /** The browser reports tasks from 50 ms up, so 0 means that none took as long. */
  longestTaskMs(): Promise<number> {
    return this.page.evaluate('probe.longest');
  }
}

async function openSite(page: Page, url: string): Promise<void> {
  page.setDefaultTimeout(PATIENCE_MS);
  await page.addInitScript(PAGE_PROBE);
  await page.route(/\/worker[^/]*\.js$/, (route) => {
    const file = join(ROOT, 'dist', 'site', route.request().url().slice(url.length));
    const body = WORKER_PROBE + readFileSync(file, 'utf8');
    return route.fulfill({ contentType: 'text/javascript', body });
  });
  await page.goto(url);
  await page.getByRole('main').waitFor();
  await page.waitForTimeout(500);
  await page.evaluate('probe.longest = 0');
}

export async function inTab<Result>(work: (tab: Tab) => Promise<Result>): Promise<Result> {
  const site = await serveSite();
  const browser = await chromium.launch(config.use?.launchOptions);
  try {
    const page = await browser.newPage({ viewport: config.use?.viewport });
    await openSite(page, site.url);
    return await work(new Tab(page, CACHE));
  } finally {
    await browser.close();
    site.close();
  }
}

/** Each figure's median over the runs. */
export async function medians<Figures extends Record<string, number>>(
  runs: number,
  work: (tab: Tab) => Promise<Figures>,
): Promise<Figures> {
  const rows: Figures[] = [];
  while (rows.length < runs) rows.push(await inTab(work));
  const names = Object.keys(rows[0] ?? {});
  return Object.fromEntries(
    names.map((name) => [name, median(rows.map((row) => row[name] ?? Number.NaN))]),
  ) as Figures;
}
