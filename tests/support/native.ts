/** The programs of tests/native, which run under the sanitizers. */
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll } from 'vitest';
import { ROOT } from './paths';

/** Gives standard output, and rejects unless the exit status is 0. */
export async function runNative(program: string, args: string[]): Promise<Buffer> {
  const path = join(ROOT, 'build', 'native', program);
  return (await promisify(execFile)(path, args, { encoding: 'buffer', maxBuffer: 1 << 26 })).stdout;
}

/** Gives a function that saves a file until the tests end, and returns its path. */
export function scratchFiles(): (name: string, content: Uint8Array | string) => string {
  const folder = mkdtempSync(join(tmpdir(), 'tracedrop-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name, content) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
}
