/**
 * Compresses a large pprof on a second thread, while the first goes on writing it. The thread runs the
 * module's own zlib, so the bytes are those that the page gives. The two share a ring of slots.
 */
import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { TracedropError } from '../api/error.ts';
import { Module } from '../api/module.ts';
import type { Write } from '../api/trace.ts';

const SLOTS = 4;
const SLOT_SIZE = 256 << 10;
/** The state of a slot is the number of bytes in it, or one of these. */
const FREE = 0;
const END = -1;

interface Ring {
  states: Int32Array;
  bytes: Uint8Array;
}

interface ThreadData {
  ring: Ring;
  wasm: WebAssembly.Module;
}

function setState({ states }: Ring, slot: number, state: number): void {
  Atomics.store(states, slot, state);
  Atomics.notify(states, slot);
}

export class GzipThread {
  readonly #ring: Ring = {
    states: new Int32Array(new SharedArrayBuffer(SLOTS * Int32Array.BYTES_PER_ELEMENT)),
    bytes: new Uint8Array(new SharedArrayBuffer(SLOTS * SLOT_SIZE)),
  };
  readonly #worker: Worker;
  #slot = 0;

  private constructor(wasm: WebAssembly.Module) {
    this.#worker = new Worker(new URL(import.meta.url), {
      workerData: { ring: this.#ring, wasm } satisfies ThreadData,
      resourceLimits: { maxYoungGenerationSizeMb: 1 },
    });
  }

  /** Gives `null` where the system allows no further thread, or no further memory for one. */
  static async start(wasm: WebAssembly.Module): Promise<GzipThread | null> {
    try {
      const thread = new GzipThread(wasm);
      await once(thread.#worker, 'message');
      return thread;
    } catch {
      return null;
    }
  }

  /** Gives the gzipped pieces of all that `produce` writes. It can be called once. */
  async compress(produce: (write: Write) => void): Promise<Uint8Array[]> {
    produce((bytes) => {
      for (let at = 0; at < bytes.length; at += SLOT_SIZE)
        this.#send(bytes.subarray(at, at + SLOT_SIZE));
    });
    this.#send(null);
    const [pieces] = (await once(this.#worker, 'message')) as [Uint8Array[] | null];
    if (!pieces) throw new TracedropError('no-memory', 'There is not enough memory.');
    return pieces;
  }

  #send(bytes: Uint8Array | null): void {
    const [ring, slot] = [this.#ring, this.#slot];
    for (let state = Atomics.load(ring.states, slot); state !== FREE; ) {
      Atomics.wait(ring.states, slot, state);
      state = Atomics.load(ring.states, slot);
    }
    if (bytes) ring.bytes.set(bytes, slot * SLOT_SIZE);
    setState(ring, slot, bytes?.length ?? END);
    this.#slot = (slot + 1) % SLOTS;
  }
}

export function isGzipThread(): boolean {
  return Boolean((workerData as ThreadData | null)?.ring);
}

/** After a failure it still empties the slots, so that the writer never waits for good. */
export async function runGzipThread(): Promise<void> {
  const { ring, wasm } = workerData as ThreadData;
  const module = await Module.create(wasm);
  const block = module.allocate(SLOT_SIZE);
  const gzip = module.call((core) => core.td_wasm_gzip_open());
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  module.onWrite = (bytes): boolean => pieces.push(bytes.slice()) > 0;
  parentPort?.postMessage('ready');
  let isWhole = gzip !== 0;
  for (let slot = 0, size = FREE; size !== END; slot = (slot + 1) % SLOTS) {
    while (Atomics.load(ring.states, slot) === FREE) Atomics.wait(ring.states, slot, FREE);
    size = Atomics.load(ring.states, slot);
    const length = Math.max(size, 0);
    const start = slot * SLOT_SIZE;
    try {
      module.bytes(block, length).set(ring.bytes.subarray(start, start + length));
      isWhole &&= module.call((core) => core.td_wasm_gzip(gzip, block, length)) !== 0;
    } catch {
      isWhole = false;
    }
    setState(ring, slot, FREE);
  }
  const buffers = pieces.map(({ buffer }) => buffer);
  parentPort?.postMessage(isWhole ? pieces : null, buffers);
}
