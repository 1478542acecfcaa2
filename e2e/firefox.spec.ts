/** Playwright needs a patched or newer Firefox than Debian's, so Puppeteer drives it, by WebDriver BiDi. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import puppeteer from 'puppeteer-core';
import { findProgram, goPprofTop } from '../tests/support/programs.ts';
import { expect, ms, test } from './support/app.ts';
import { RUN, titleOf } from './support/runs.ts';

const executablePath = process.env.FIREFOX || findProgram('firefox-esr', 'firefox');

test('in Firefox a trace is opened, tagged, graphed and downloaded', async ({ siteUrl }, info) => {
  test.skip(!executablePath, 'Firefox is absent');
  test.slow();
  mkdirSync(info.outputDir, { recursive: true });
  const [trace, profile] = [info.outputPath('run.etl'), info.outputPath('run.pb.gz')];
  writeFileSync(trace, RUN.etl);
  const port = Number(new URL(siteUrl).port);
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: executablePath ?? '',
    timeout: 90_000,
    defaultViewport: { width: 1280, height: 800 },
    extraPrefsFirefox: {
      'browser.download.folderList': 2,
      'browser.download.dir': info.outputDir,
      // As its proxy, the site gives site.test an address and keeps Firefox's own requests at home.
      'network.proxy.type': 1,
      'network.proxy.http': '127.0.0.1',
      'network.proxy.http_port': port,
      'network.proxy.ssl': '127.0.0.1',
      'network.proxy.ssl_port': port,
      'network.proxy.failover_direct': false,
      'network.proxy.allow_bypass': false,
      'dom.security.https_first': false,
    },
  });
  try {
    const page = await browser.newPage();
    const errors: unknown[] = [];
    page.on('pageerror', (error) => errors.push(error));
    const textOf = (selector: string) => () =>
      page.$$eval(selector, (all) => all.map(({ textContent }) => textContent).join('\n'));
    await page.goto(siteUrl);
    await page.waitForSelector('.drop-zone');
    await (await page.$('input[type="file"]'))?.uploadFile(trace);

    const { cpuNs } = RUN.process('meet');
    const tagBox = `[aria-label="Tag for ${titleOf('meet')}"]`;
    await expect.poll(textOf(`.row:has(${tagBox}) .cell-measure`)).toBe(ms(cpuNs));
    await page.type(tagBox, 'Meet');
    await page.click('#tab-flame');
    await page.waitForSelector('canvas');
    await page.type('[type="search"]', '(Meet)');
    await expect.poll(textOf('.flame-status')).toContain(`Found ${ms(cpuNs)} ms`);
    await page.click('canvas', { offset: { x: 5, y: 27 } });
    await expect.poll(textOf('.flame-tooltip')).toContain('chrome.exe (Meet)');

    await page.click('.export-bar .primary');
    // Firefox makes an empty file first.
    await expect.poll(() => existsSync(profile) && readFileSync(profile).length > 0).toBe(true);
    expect(goPprofTop(readFileSync(profile)).cumNs['chrome.exe (Meet)']).toBe(cpuNs);
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
