/** The command line compresses a large pprof on a second thread. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { PROGRAM } from '../support/paths';
import { inFolder, run } from '../support/programs';
import { ALL, openTrace } from '../support/trace';
import { Random } from '../writers/random';

const random = new Random(23);
const stack = () => Array.from({ length: 40 }, () => `f${random.below(20_000)}`).join(';');
const FOLDED = Array.from({ length: 40_000 }, () => `${stack()} 5\n`).join('');
const trace = await openTrace(Buffer.from(FOLDED));
const PPROF = Buffer.from(trace.pprof(ALL));

/** `setUp` runs before the program in each of its threads, and can log to descriptor 1. */
function convert(setUp: string) {
  const head = `import { isMainThread } from 'node:worker_threads'; import { writeSync } from 'node:fs';`;
  return inFolder({ trace: FOLDED, 'set-up.mjs': head + setUp }, (cwd) => {
    const args = ['--import', './set-up.mjs', PROGRAM, '-p', '*', 'trace'];
    const { status, stdout } = run(process.execPath, args, { cwd });
    return { status, stdout, isSame: readFileSync(join(cwd, 'profile.pb.gz')).equals(PPROF) };
  });
}

test('the uncompressed pprof is what the compressed one unpacks to', () => {
  const plain = trace.queryBytes('pprof', { ...ALL, uncompressed: true });
  expect(gunzipSync(PPROF).equals(plain)).toBe(true);
  // That is several times around the ring that the threads share.
  expect(plain.length).toBeGreaterThan(4 << 20);
});

test('the thread writes the bytes that the page does', () => {
  const result = convert(`if (!isMainThread) writeSync(1, 'thread');`);
  expect(result).toEqual({ status: 0, stdout: 'thread', isSame: true });
});

test('a thread that cannot start is done without', () => {
  const result = convert(`if (!isMainThread) { writeSync(1, 'failed'); throw new Error(); }`);
  expect(result).toEqual({ status: 0, stdout: 'failed', isSame: true });
});
