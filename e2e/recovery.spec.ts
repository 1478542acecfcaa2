import type { Page } from '@playwright/test';
import { breakWorker, expect, test } from './support/app.ts';
import { RUN, titleOf } from './support/runs.ts';

/** Keeps the request to read `slow.etl` from its worker, as a very long read would look. */
async function stallSlowFile(page: Page) {
  await page.evaluate(() => {
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (message) {
      if (message.call !== 'add' || message.argument.file.name !== 'slow.etl')
        post.call(this, message);
    };
  });
}

test('cancel ends the worker and keeps the open trace', async ({ app, page }) => {
  await stallSlowFile(page);
  await app.open(app.write('run.etl', RUN.etl));
  await app.drop(app.write('slow.etl', RUN.etl));
  await expect(page.getByRole('progressbar', { name: 'Reading slow.etl' })).toBeVisible();
  await app.button('Cancel').click();
  await expect(page.getByText('Stopped reading slow.etl.')).toBeVisible();
  await expect.poll(() => page.workers().length).toBe(1);
  expect((await app.downloadTotals())['dwm.exe']).toBe(RUN.process('dwm').cpuNs);
});

test('a new drop during a load takes its place', async ({ app, page }) => {
  await stallSlowFile(page);
  await app.drop(app.write('slow.etl', RUN.etl));
  await expect(page.getByRole('progressbar')).toBeVisible();
  await app.open(app.write('run.etl', RUN.etl));
  await expect(page.getByText('Stopped reading slow.etl.')).toBeVisible();
  await expect(page.getByRole('progressbar')).toHaveCount(0);
  await expect.poll(() => page.workers().length).toBe(1);
});

test('a worker that dies while reading leaves a message and a working page', async ({
  app,
  page,
}) => {
  await stallSlowFile(page);
  await app.drop(app.write('slow.etl', RUN.etl));
  await expect(page.getByRole('progressbar')).toBeVisible();
  await breakWorker(page);
  await expect(page.getByRole('alert')).toContainText(
    /slow\.etl.*stopped unexpectedly.*out of luck/,
  );
  await app.open(app.write('run.etl', RUN.etl));
});

test('after a worker dies, the trace is read again with its tags and ticks', async ({
  app,
  page,
}) => {
  await app.open(app.write('run.etl', RUN.etl));
  await app.tagBox(titleOf('gpu')).fill('GPU');
  await app.includeBox(titleOf('dwm')).uncheck();
  await breakWorker(page);
  await expect(app.button('Download pprof')).toBeDisabled();
  await app.button('Read the trace again').click();
  const frames = await app.downloadTotals();
  expect(frames['chrome.exe (GPU)']).toBe(RUN.process('gpu').cpuNs);
  expect(frames['dwm.exe']).toBeUndefined();
});

test('a file that is no trace is named, and the open trace stays', async ({ app, page }) => {
  await app.open(app.write('run.etl', RUN.etl));
  await app.drop(app.write('packed.7z', Buffer.from('377abcaf271c0004'.padEnd(128, '0'), 'hex')));
  await expect(page.getByRole('alert')).toContainText(/packed\.7z.*7z/);
  await expect(app.row(titleOf('gpu'))).toBeVisible();
});

test('a cut file shows what was read, with a warning', async ({ app, page }) => {
  await app.open(app.write('cut.etl', RUN.etl.subarray(0, RUN.etl.length - 1001)));
  await expect(page.getByRole('list', { name: 'Warnings' })).toContainText(/byte/);
  await expect(app.row(titleOf('gpu'))).toBeVisible();
});

test('a core that the site cannot supply is reported, and asked for again', async ({
  app,
  page,
}) => {
  await page.route('**/*.wasm', (route) => route.fulfill({ status: 503 }), { times: 1 });
  const trace = app.write('run.etl', RUN.etl);
  await app.drop(trace);
  await expect(page.getByRole('alert')).toContainText('503');
  await app.open(trace);
});

test('two traces stay open, each with its own tags and range', async ({ app, page }) => {
  await app.open(app.write('before.etl', RUN.etl));
  await app.tagBox(titleOf('gpu')).fill('GPU');
  await page.getByLabel('From, in seconds').fill('0.5');
  await app.open(app.write('after.etl', RUN.etl.subarray(0, RUN.etl.length - 8)));
  await expect(app.command).not.toHaveValue(/GPU|timeStart/);
  await app.button('Close after.etl').click();
  await expect(app.command).toHaveValue(/:GPU --timeStart 0\.5 .*before\.etl$/);
  await expect.poll(() => page.workers().length).toBe(1);
});
