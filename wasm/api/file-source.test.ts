/** A file on disk is read straight into the module's memory. */
import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { ALL, newTrace, openTrace } from '../../tests/support/trace.ts';
import { fileSource } from './file-source.ts';
import { bytesSource, type Progress } from './index.ts';

const LINES = 600_000;
const folder = mkdtempSync(join(tmpdir(), 'tracedrop-file-'));
const CONTENT = Array.from({ length: LINES }, (_, i) => `main;step${i % 7};leaf${i} 1\n`).join('');
afterAll(() => rmSync(folder, { recursive: true }));

function written(name: string) {
  writeFileSync(join(folder, name), CONTENT);
  return join(folder, name);
}

test('gives what its bytes give, while the memory grows under it', async () => {
  const file = written('trace');
  const trace = await newTrace();
  const seen: Progress[] = [];
  const sizes = new Set<number>();
  await trace.add(await fileSource(file), {
    onProgress(progress) {
      seen.push(progress);
      sizes.add(trace.memoryBytes);
    },
  });
  expect(sizes.size).toBeGreaterThan(1);
  expect(seen.at(-1)).toMatchObject({ done: CONTENT.length, total: CONTENT.length });
  expect(trace.query('overview', ALL).total.samples).toBe(LINES);
  const fromBytes = await openTrace(readFileSync(file));
  expect(Buffer.from(trace.pprof(ALL)).equals(fromBytes.pprof(ALL))).toBe(true);
});

test('a stream that replaces its own is the one that is read', async () => {
  const { stream } = bytesSource(Buffer.from(CONTENT.replaceAll(' 1\n', ' 2\n')));
  const trace = await newTrace();
  await trace.add({ ...(await fileSource(written('replaced'))), stream });
  expect(trace.query('overview', ALL).total.samples).toBe(2 * LINES);
});

test('one that is removed is named, and one that shrinks is cut short', async () => {
  const [removed, shrunk] = [written('removed'), written('shrunk')];
  const sources = [await fileSource(removed), await fileSource(shrunk)];
  rmSync(removed);
  truncateSync(shrunk, 1_000_000);
  await expect((await newTrace()).add(sources[0])).rejects.toMatchObject({
    code: 'read-failed',
    message: expect.stringContaining('Cannot read removed'),
  });
  const trace = await newTrace();
  await trace.add(sources[1]);
  expect(trace.query('overview', ALL).warnings.join()).toContain('cut short at byte 1000000');
});

test('a timer can stop the reading', async () => {
  const source = await fileSource(written('stopped'));
  const added = (await newTrace()).add(source, { signal: AbortSignal.timeout(1) });
  await expect(added).rejects.toMatchObject({ name: 'TimeoutError' });
});
