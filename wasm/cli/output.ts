/** Writes a file whole or not at all. */
import fs from 'node:fs';
import { open, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { TracedropError } from '../api/error.ts';
import { usageError } from './request.ts';
import { createTemporary, discard } from './temporary.ts';
import { causeOf, escapeControls } from './terminal.ts';

const MAX_LINKS = 40;

export function isStandardOutput(name: string): boolean {
  return ['-', '/dev/stdout', '/dev/fd/1'].includes(name);
}

function writeError(name: string, cause: unknown): TracedropError {
  return new TracedropError('write-failed', `Cannot write ${name}: ${causeOf(cause)}.`, { cause });
}

/** Where a write to `name` lands, even through a link to a file that is not there yet. */
function followLinks(name: string): string {
  let target = name;
  for (let i = 0; i < MAX_LINKS; i++) {
    if (!fs.lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink()) break;
    target = path.resolve(fs.realpathSync(path.dirname(target)), fs.readlinkSync(target));
  }
  return target;
}

/** Devices, pipes and open descriptors cannot be replaced. */
function isWrittenInPlace(name: string, existing: fs.Stats | undefined): boolean {
  return /^\/dev\/(stderr|fd\/\d+)$/.test(name) || (existing !== undefined && !existing.isFile());
}

/** Fails now on what would otherwise fail only after a long trace has been read. */
export function checkOutput(name: string, inputs: readonly string[]): void {
  if (isStandardOutput(name)) {
    if (process.stdout.isTTY) throw usageError('A profile is binary: redirect it, or name a file.');
    return;
  }
  let existing: fs.Stats | undefined;
  try {
    existing = fs.statSync(name, { throwIfNoEntry: false });
    if (existing?.isDirectory() || /[\\/]$/.test(name)) throw new Error('it names a folder');
    if (existing) fs.accessSync(name, fs.constants.W_OK);
    if (isWrittenInPlace(name, existing)) return;
    fs.accessSync(path.dirname(followLinks(name)), fs.constants.W_OK);
  } catch (cause) {
    throw writeError(name, cause);
  }
  for (const input of inputs) {
    const stats = input === '-' ? fs.fstatSync(0) : fs.statSync(input);
    if (existing && stats.dev === existing.dev && stats.ino === existing.ino) {
      throw usageError(`${name} is an input, and would be lost. Name another file with -o.`);
    }
  }
}

async function replaceFile(target: string, pieces: Uint8Array[], mode?: number): Promise<void> {
  const temporary = createTemporary(path.dirname(target), mode);
  try {
    const file = await open(temporary, 'r+');
    try {
      // Some file systems have no modes.
      if (mode !== undefined) await file.chmod(mode).catch(() => {});
      await writeFile(file, pieces);
      // A full disk or quota may show only here.
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(temporary, target);
  } finally {
    discard(temporary);
  }
}

/** Writes to a redirected standard output, where process.stdout would not notice a short write. */
function writeRedirected(data: Uint8Array | string, wasEmpty: boolean): void {
  try {
    fs.writeFileSync(1, data);
  } catch (error) {
    if (wasEmpty && fs.fstatSync(1).size > 0) fs.ftruncateSync(1);
    throw error;
  }
}

async function writeStandardOutput(data: Uint8Array | string): Promise<void> {
  const target = fs.fstatSync(1);
  if (target.isFile()) return writeRedirected(data, target.size === 0);
  return new Promise((resolve, reject) => {
    process.stdout.once('error', reject);
    process.stdout.write(data, (error) => (error ? reject(error) : resolve()));
  });
}

export async function writeOutput(name: string, pieces: Uint8Array[]): Promise<void> {
  try {
    if (isStandardOutput(name)) return await writeStandardOutput(Buffer.concat(pieces));
    const existing = fs.statSync(name, { throwIfNoEntry: false });
    if (isWrittenInPlace(name, existing)) await writeFile(name, pieces);
    else await replaceFile(followLinks(name), pieces, existing && existing.mode & 0o777);
  } catch (cause) {
    throw writeError(isStandardOutput(name) ? 'to standard output' : name, cause);
  }
}

/** Prints text. A reader that has seen enough, such as `head`, is no failure. */
export async function print(text: Uint8Array | string): Promise<void> {
  try {
    await writeStandardOutput(text);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'EPIPE') return;
    throw writeError('to standard output', cause);
  }
}

/** Prints JSON, given as text or as a query's bytes. */
export function printJson(json: Uint8Array | string): Promise<void> {
  const text = typeof json === 'string' ? json : new TextDecoder().decode(json);
  // Outside its strings JSON holds no control character but white space, so its meaning stays.
  return print(`${text.trimEnd().replace(/[^\t\n]+/g, escapeControls)}\n`);
}
