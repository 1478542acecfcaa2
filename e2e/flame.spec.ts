import { decodePprof } from '../tests/support/pprof.ts';
import { goPprofTop } from '../tests/support/programs.ts';
import { chromeRun } from '../tests/writers/chrome-run.ts';
import { type App, expect, ms, test } from './support/app.ts';
import { titleOf } from './support/runs.ts';

const RUN = chromeRun({ seconds: 1, switches: true });
const BOX_HEIGHT = 18;

const table = ({ page }: App) => page.getByRole('grid', { name: 'Functions' });
const rowOf = (app: App, name: string) =>
  table(app)
    .getByRole('row')
    .filter({ has: app.page.getByText(name, { exact: true }) });
const status = ({ page }: App) => page.getByRole('tabpanel').getByRole('status');
const tooltip = ({ page }: App) => page.locator('.flame-tooltip');
const secondsBox = ({ page }: App, end: string) => page.getByLabel(`${end}, in seconds`);

async function openGraph(app: App) {
  const symbols = RUN.symbols.map(({ fileName, text }) => app.write(fileName, text));
  await app.open(app.write('run.etl', RUN.etl), ...symbols);
  await app.tagBox(titleOf('meet', RUN)).fill('Meet');
  await app.page.getByRole('tab', { name: 'Flame graph' }).click();
  await expect(status(app)).toContainText(`${ms(RUN.defaultCpuNs)} ms in`);
}

async function dragAcross(app: App, selector: string, from: number, to: number) {
  const box = await app.page.locator(selector).first().boundingBox();
  if (!box) throw new Error(`${selector} is not shown`);
  await app.page.mouse.move(box.x + from * box.width, box.y + 8);
  await app.page.mouse.down();
  await app.page.mouse.move(box.x + to * box.width, box.y + 8, { steps: 3 });
  await app.page.mouse.up();
}

test('the table has the figures of the download, in CPU and in wall time', async ({
  app,
  page,
}) => {
  await openGraph(app);
  const layoutNs = RUN.processes.reduce((sum, { selfNs }) => sum + (selfNs.layoutTiles ?? 0), 0);
  await app.search.fill('LAYOUTtiles');
  await expect(rowOf(app, 'layoutTiles').locator('.cell-self')).toHaveText(ms(layoutNs));
  for (const measure of ['CPU time', 'Wall time']) {
    await page.getByLabel('Measure').selectOption(measure);
    const total = goPprofTop(await app.download()).cumNs.layoutTiles ?? 0;
    await expect(rowOf(app, 'layoutTiles').locator('.cell-total')).toHaveText(ms(total));
    await expect(status(app)).toContainText(`Found ${ms(total)} ms`);
  }
  await expect(app.command).toHaveValue(/--threadTime/);

  await app.search.fill('(a+)+$');
  await expect(page.getByText('No function matches.')).toBeVisible();
  await app.search.clear();
  await table(app).getByRole('button', { name: 'Total ms' }).click();
  await expect(table(app).locator('.row .cell-name').first()).toHaveText(
    /RtlUserThreadStart|ntdll/,
  );
});

test('the graph zooms by mouse and keys, turns bottom-up and starts from a function', async ({
  app,
  page,
}) => {
  await openGraph(app);
  const canvas = page.locator('canvas');
  const at = (x: number, depth: number) => ({ position: { x, y: (depth + 0.5) * BOX_HEIGHT } });
  const busiest = RUN.process('meet');
  await canvas.click(at(5, 1));
  await expect(app.button('Zoom out')).toBeEnabled();
  await canvas.hover(at(700, 1));
  await expect(tooltip(app)).toContainText(`chrome.exe (Meet)Process${ms(busiest.cpuNs)} ms`);
  await page.keyboard.press('ArrowDown');
  await expect(tooltip(app)).toContainText('Thread');
  await page.keyboard.press('Escape');
  await expect(app.button('Zoom out')).toBeDisabled();

  await app.button('Bottom-up').click();
  const top = table(app).locator('.row').first();
  await canvas.hover(at(5, 1));
  await expect(tooltip(app)).toContainText(await top.locator('.cell-name').innerText());
  await expect(tooltip(app)).toContainText(await top.locator('.cell-self').innerText());

  await app.search.fill('layoutTiles');
  await rowOf(app, 'layoutTiles').press('Enter');
  await expect(page.getByText('Callers of layoutTiles')).toBeVisible();
  await canvas.hover(at(700, 1));
  await expect(tooltip(app).locator('strong')).toHaveText('layoutTiles');
});

test('a drag or the keys on a strip set the range of the overview, the graph and the download', async ({
  app,
  page,
}) => {
  await openGraph(app);
  const expectRange = async (from: number, to: number) => {
    await expect
      .poll(async () => Number(await secondsBox(app, 'From').inputValue()))
      .toBeCloseTo(from, 1);
    await expect
      .poll(async () => Number(await secondsBox(app, 'To').inputValue()))
      .toBeCloseTo(to, 1);
  };
  await dragAcross(app, '.trace-strip .strip', 0.75, 0.25);
  await expectRange(0.25, 0.75);
  const { total } = decodePprof(await app.download());
  expect(total).toBeGreaterThan(0.3 * RUN.defaultCpuNs);
  expect(total).toBeLessThan(0.7 * RUN.defaultCpuNs);
  await expect(status(app)).toContainText(`${ms(total)} ms in`);
  await expect(page.getByRole('region', { name: 'Export' })).toContainText(`${ms(total)} ms CPU`);

  await dragAcross(app, '.trace-strip .strip', 0.75, 0.9);
  await expectRange(0.25, 0.9);
  await page.getByRole('slider', { name: 'Start of the range' }).press('PageUp');
  await expectRange(0.35, 0.9);
  await page.keyboard.press('Escape');
  await expect(status(app)).toContainText(`${ms(RUN.defaultCpuNs)} ms in`);

  await page.setViewportSize({ width: 1600, height: 800 });
  await page.getByRole('tab', { name: 'Overview' }).click();
  await dragAcross(app, '.row .strip', 0.4, 0.6);
  await expectRange(0.4, 0.6);
  await expect(app.grid.getByRole('row', { expanded: true })).toHaveCount(0);
});
