/** Files on their way to a name, which an interrupt does not leave behind. */
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const temporaries = new Set<string>();

function onSignal(signal: NodeJS.Signals): void {
  for (const file of temporaries) discard(file);
  process.kill(process.pid, signal);
}

/** An empty file in `folder`. Open it without creating, lest it come back after an interrupt. */
export function createTemporary(folder: string, mode?: number): string {
  const file = path.join(folder, `.tracedrop-${randomBytes(6).toString('hex')}`);
  // Only meanwhile, since a handler would make a signal wait for the module to return.
  if (temporaries.size === 0) for (const signal of SIGNALS) process.on(signal, onSignal);
  temporaries.add(file);
  try {
    fs.closeSync(fs.openSync(file, 'wx', mode));
  } catch (error) {
    discard(file);
    throw error;
  }
  return file;
}

/** Also to be called once the file has been renamed. */
export function discard(file: string): void {
  fs.rmSync(file, { force: true });
  temporaries.delete(file);
  if (temporaries.size === 0) for (const signal of SIGNALS) process.off(signal, onSignal);
}
