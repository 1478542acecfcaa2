import { NOTES, recorded } from '../tests/support/specimens.ts';
import { zip } from '../tests/writers/zip.ts';
import { expect, test } from './support/app.ts';

test('a zip of notes, a list of tags and the trace open together', async ({ app, page }) => {
  await app.drop(
    app.write('Notizen.ZIP', zip({ 'Lauf 1/notes.txt': NOTES })),
    app.write('tags', Buffer.from('\ufeffMy tags\r\n300:Größe\r\n', 'utf16le')),
    app.write('Lauf 1 追踪.ETL', recorded('etl', 1)),
  );
  await expect(app.row('chrome.exe 200')).toContainText('gpu-process · notes');
  await expect(app.tagBox('other.exe 300')).toHaveValue('Größe');
  await expect(page.getByText('tags: skipped 1 line')).toBeVisible();
  await expect(page.getByText('holds no trace')).toHaveCount(0);

  await page.getByLabel('From, in seconds').fill('0,015');
  await page.keyboard.press('Enter');
  await expect(app.command).toHaveValue(/--timeStart[ =]0\.015/);
});
