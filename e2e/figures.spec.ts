/** How the page words each kind of overview. The core's own figures are tested elsewhere. */
import { expect, test } from './support/app.ts';
import { NOTHING, processRow, showOverview, threadRow } from './support/canned.ts';

for (const [kind, weight, heading, cell] of [
  ['wall', { wallNs: 1234e6 }, 'Wall ms', '1,234.0'],
  ['count', { eventCount: 5678 }, 'cycles', '5,678'],
] as const) {
  test(`${kind} samples are never called CPU, and another event can be picked`, async ({
    app,
    page,
  }) => {
    const total = { ...NOTHING, samples: 7, ...weight };
    await showOverview(app, {
      events: ['cycles', 'faults'].map((name) => ({ name, kind, samples: 7, intervalNs: null })),
      event: 'cycles',
      total,
      processes: [processRow(10, 'app', total)],
    });
    await app.row('app 10').click();
    await expect(app.button(heading)).toBeVisible();
    await expect(app.row('app 10').locator('.cell-measure')).toHaveText(cell);
    await expect(page.getByRole('main')).not.toContainText('CPU');
    await page.getByRole('combobox', { name: 'Event' }).selectOption('faults');
    await expect(app.command).toHaveValue(/--event faults/);
  });
}

test('states add up to the life, an open wait is marked, and running time is CPU time', async ({
  app,
  page,
}) => {
  const closed = { runningNs: 100e6, readyNs: 50e6, blockedNs: 250e6, unknownNs: 200e6 };
  const total = {
    ...NOTHING,
    ...closed,
    lifeNs: 1e9,
    switches: 42,
    withOpenNs: { blocked: 650e6 },
  };
  const thread = threadRow(11, 'main', { ...total, open: { state: 'blocked', ns: 400e6 } });
  await showOverview(app, {
    scheduling: 'full',
    abilities: ['It has switches, but no samples.'],
    total,
    processes: [
      processRow(10, 'app', {
        ...total,
        openNs: { running: 0, ready: 0, blocked: 400e6 },
        threads: [thread],
      }),
    ],
  });
  await expect(page.getByRole('region', { name: 'About this trace' })).toHaveText(
    /^It has switches/,
  );
  await app.button('Expand all').click();
  for (const row of [app.row('app 10'), app.row('main 11')]) {
    // CPU, running, ready, blocked (250 and 400 still open), unknown, switches.
    await expect(row.locator('.numeric')).toHaveText([
      '100.0',
      '100.0',
      '50.0',
      '650.0',
      '200.0',
      '42',
    ]);
    await expect(row.locator('.cell-blocked').getByRole('img')).toHaveAccessibleName(
      /^400.0 ms of it still open/,
    );
    const widths = await row
      .locator('.state-bar > *')
      .evaluateAll((parts) => parts.map((part) => part.style.width));
    expect(widths).toEqual(['10%', '5%', '25%', '40%', '20%']);
  }
});

test('page titles are found and become tags, and kernel threads fold into one row', async ({
  app,
}) => {
  const used = (cpuNs: number) => ({ ...NOTHING, samples: 1, cpuNs });
  await showOverview(app, {
    total: used(10e6),
    groups: { kernel: used(5e6), quiet: NOTHING },
    processes: [
      processRow(10, 'Renderer', {
        labels: ['Inbox', 'Weekly sync'],
        chromeType: 'renderer',
        chromeTypeFrom: 'threads',
      }),
      processRow(20, 'init', { ...used(5e6), machine: 'machine 2' }),
      processRow(2, 'kthreadd', { ...used(2e6), kernel: true }),
      processRow(3, 'kworker/0:1', { ...used(3e6), kernel: true }),
    ],
  });
  await expect(app.titles).toHaveText(['Renderer 10', 'init 20', 'Kernel threads']);
  await expect(app.row('Kernel threads').locator('.cell-measure')).toHaveText('5.0');
  await expect(app.row('init 20')).toContainText('machine 2');
  await expect(app.row('Renderer 10')).toContainText('renderer · inferred');
  await app.search.fill('kworker');
  await expect(app.row('Kernel threads').locator('.cell-measure')).toBeEmpty();
  await app.search.fill('weekly');
  await expect(app.titles).toHaveText(['Renderer 10']);
  await app.button('Tag Renderer 10 as Weekly sync').click();
  await expect(app.tagBox('Renderer 10')).toHaveValue('Weekly sync');
});
