import { readFileSync } from 'node:fs';
import path from 'node:path';
import { CROWDED, CROWDED_BUDGET_MIB } from '../tests/support/crowded-scene.ts';
import { decodePprof } from '../tests/support/pprof.ts';
import { runCli } from '../tests/support/programs.ts';
import { expect, test } from './support/app.ts';

test('past the budget, a range or a process can be loaded', async ({ app, page, siteUrl }) => {
  const file = app.write('big.etl', CROWDED.etl());
  await page.goto(`${siteUrl}?memoryBudget=${CROWDED_BUDGET_MIB}`);
  await app.drop(file);
  const offer = page.getByRole('region', { name: 'Load a part of big.etl' });
  const from = offer.getByRole('textbox', { name: 'Load from, in seconds' });
  const to = offer.getByRole('textbox', { name: 'Load to, in seconds' });
  const load = () => app.button('Load this part').click();
  await expect(offer).toContainText(`within the budget of ${CROWDED_BUDGET_MIB} MiB`);

  await from.fill('99');
  await load();
  await expect(offer).toContainText('The range must start before it ends');
  // Nearly all is still too much, and the offer comes back as it was filled in.
  await from.fill('0,001');
  await load();
  await expect(from).toHaveValue('0.001');

  await from.fill('5');
  await to.fill('6');
  await load();
  const warnings = page.getByRole('list', { name: 'Warnings' });
  await expect(warnings).toContainText('Only a part of the trace was loaded: 5 s to 6 s');
  await expect(page.getByText('Not loaded')).toHaveCount(2);
  await expect(app.command).toHaveValue(/--loadStart 5 --loadEnd 6/);
  await app.button('All').click();
  const whole = path.join(app.folder, 'whole.pb.gz');
  runCli(['-p', '*', '--timeStart', '5', '--timeEnd', '6', '-o', whole, file]);
  expect(decodePprof(await app.download()).total).toBe(decodePprof(readFileSync(whole)).total);

  await app.button('Load another part…').click();
  await from.fill('');
  await to.fill('');
  await offer.getByRole('checkbox').nth(3).check();
  await load();
  await expect(warnings).toContainText(/loaded: 1 of \d+ processes/);
  await expect(app.titles).toHaveCount(1);
  await expect(page.getByText('Not loaded')).toHaveCount(0);
});
