import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, SHARED } from './paths';
import { outputOf } from './programs';

const REFERENCE = join(SHARED, 'tools', 'etl_reference.py');
const CACHE = join(ROOT, 'build', 'etl-reference');

/** Every stack of a trace as `pid;tid;root;...;leaf count` lines. The reader is slow, so its answers are kept. */
export function referenceStacks(file: string): string {
  const hash = createHash('sha256').update(readFileSync(REFERENCE)).update(readFileSync(file));
  const cached = join(CACHE, `${hash.digest('hex')}.folded`);
  if (!existsSync(cached)) {
    mkdirSync(CACHE, { recursive: true });
    const partial = `${cached}.${process.pid}`;
    writeFileSync(
      partial,
      outputOf('python3', [REFERENCE, file, '--folded'], { env: { PYTHONUTF8: '1' } }),
    );
    renameSync(partial, cached);
  }
  return readFileSync(cached, 'utf8');
}
