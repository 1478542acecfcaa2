/**
 * The files that the page loads after it starts. The site fetches them from its own folder. The single
 * file cannot fetch from disk, so it holds each in base64, in an element that the name identifies.
 */
import urls from 'virtual:assets';
import { fromBase64 } from '../base64.ts';
import workerUrl from './worker.ts?worker&url';

const ADDRESSES = { ...urls, worker: workerUrl };

function embedded(name: string): Uint8Array<ArrayBuffer> | null {
  const base64 = document.getElementById(`asset-${name}`)?.textContent;
  return base64 ? fromBase64(base64) : null;
}

export async function assetBytes(name: keyof typeof ADDRESSES): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = embedded(name);
  if (bytes) return bytes;
  const response = await fetch(ADDRESSES[name]);
  if (!response.ok) throw new Error(`the site answered ${response.status} for ${ADDRESSES[name]}`);
  return new Uint8Array(await response.arrayBuffer());
}

let compiled: Promise<WebAssembly.Module> | undefined;

/** Compiled once for all workers, and from bytes, since plain hosts get the MIME type wrong. */
export function coreModule(): Promise<WebAssembly.Module> {
  compiled ??= assetBytes('core')
    .then((bytes) => WebAssembly.compile(bytes))
    .catch((error: unknown) => {
      compiled = undefined;
      throw error;
    });
  return compiled;
}

let workerAddress: string | undefined;

export function startWorker(): Worker {
  if (!workerAddress) {
    const script = embedded('worker');
    workerAddress = script
      ? URL.createObjectURL(new Blob([script], { type: 'text/javascript' }))
      : workerUrl;
  }
  return new Worker(workerAddress, { name: 'tracedrop' });
}

export const SAMPLE_NAME = 'generated-sample.etl.gz';

export async function sampleFile(): Promise<File> {
  return new File([await assetBytes('sample')], SAMPLE_NAME);
}
