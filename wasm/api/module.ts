/** One instance of tracedrop.wasm: its imports, its exports and its memory. */
import { messageOf, TracedropError } from './error.ts';

/** An address. The module returns those above 2 GB as negative numbers: apply `>>> 0`. */
export type Pointer = number;

/** tracedrop.h and wasm/exports.c, as JavaScript sees them. */
export interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): Pointer;
  free(block: Pointer): void;
  td_version(): Pointer;
  td_identify(head: Pointer, size: number): number;
  td_wasm_create(memoryBudget: bigint): Pointer;
  td_destroy(trace: Pointer): void;
  td_begin(trace: Pointer, name: Pointer, size: bigint, options: Pointer): number;
  td_wanted(trace: Pointer, ranges: Pointer, most: number): number;
  td_feed(trace: Pointer, offset: bigint, bytes: Pointer, size: number): number;
  td_finish(trace: Pointer): number;
  td_unwind_with(trace: Pointer, firstRead: Pointer): number;
  td_wasm_query(trace: Pointer, query: Pointer, options: Pointer): number;
  td_wasm_gzip_open(): Pointer;
  td_wasm_gzip(gzip: Pointer, bytes: Pointer, size: number): number;
  td_compare(
    trace: Pointer,
    before: Pointer,
    beforeSize: number,
    after: Pointer,
    afterSize: number,
  ): number;
  td_compare_add(trace: Pointer, side: number, aggregate: Pointer, size: number): number;
  td_error(trace: Pointer): Pointer;
  td_warnings(trace: Pointer): Pointer;
}

const WASI_ENOSYS = 52;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

export class Module {
  /** Takes the pieces of the answer under way. It must not throw. */
  onWrite: (bytes: Uint8Array) => boolean = () => false;
  #exports!: Exports;
  /** What the C library has printed: only ever a failed assertion. */
  #printed = '';
  #crash: TracedropError | undefined;

  static async create(wasm: BufferSource | WebAssembly.Module): Promise<Module> {
    const compiled = wasm instanceof WebAssembly.Module ? wasm : await WebAssembly.compile(wasm);
    const module = new Module();
    const instance = await WebAssembly.instantiate(compiled, module.#imports(compiled));
    module.#exports = instance.exports as unknown as Exports;
    module.#exports._initialize();
    return module;
  }

  get memoryBytes(): number {
    return this.#exports.memory.buffer.byteLength;
  }

  /** Calls into the module. After a trap its memory is not to be trusted, so every later call fails. */
  call<T>(work: (exports: Exports) => T): T {
    if (this.#crash) throw this.#crash;
    try {
      return work(this.#exports);
    } catch (cause) {
      if (cause instanceof TracedropError) throw cause;
      const detail = this.#printed.trim() || messageOf(cause);
      this.#crash = new TracedropError('internal', `tracedrop met a bug of its own: ${detail}`, {
        cause,
      });
      throw this.#crash;
    }
  }

  /** Valid until the next call, which may grow the memory. */
  bytes(at: Pointer, size: number): Uint8Array {
    return new Uint8Array(this.#exports.memory.buffer, at >>> 0, size >>> 0);
  }

  /** Valid until the next call. */
  view(at: Pointer, size: number): DataView {
    return new DataView(this.#exports.memory.buffer, at >>> 0, size);
  }

  text(at: Pointer): string {
    const rest = new Uint8Array(this.#exports.memory.buffer, at >>> 0);
    return decoder.decode(rest.subarray(0, rest.indexOf(0)));
  }

  allocate(size: number): Pointer {
    const block = this.call((exports) => exports.malloc(size)) >>> 0;
    if (!block) throw new TracedropError('no-memory', 'There is not enough memory.');
    return block;
  }

  /** Calls into the module with `text` as a C string. */
  withText<T>(text: string, work: (at: Pointer, exports: Exports) => T): T {
    const bytes = encoder.encode(`${text}\0`);
    const block = this.allocate(bytes.length);
    try {
      this.bytes(block, bytes.length).set(bytes);
      return this.call((exports) => work(block, exports));
    } finally {
      this.call((exports) => exports.free(block));
    }
  }

  #imports(compiled: WebAssembly.Module): WebAssembly.Imports {
    const zeroCounts = (count: Pointer, size: Pointer): number => {
      this.bytes(count, 4).fill(0);
      this.bytes(size, 4).fill(0);
      return 0;
    };
    const wasi: WebAssembly.ModuleImports = {
      fd_write: this.#print.bind(this),
      environ_sizes_get: zeroCounts,
      environ_get: (): number => 0,
      proc_exit(): never {
        throw new Error('it aborted');
      },
    };
    // The C library links in a few more system calls, which the core never makes.
    for (const { module, name } of WebAssembly.Module.imports(compiled)) {
      if (module === 'wasi_snapshot_preview1') wasi[name] ??= (): number => WASI_ENOSYS;
    }
    return {
      wasi_snapshot_preview1: wasi,
      env: { emscripten_notify_memory_growth(): void {} },
      host: {
        write: (_user: Pointer, at: Pointer, size: number): boolean =>
          this.onWrite(this.bytes(at, size)),
      },
    };
  }

  #print(_file: number, vectors: Pointer, count: number, written: Pointer): number {
    const view = this.view(vectors, count * 8);
    let total = 0;
    for (let i = 0; i < count; i++) {
      const size = view.getUint32(i * 8 + 4, true);
      this.#printed += decoder.decode(this.bytes(view.getUint32(i * 8, true), size));
      total += size;
    }
    this.view(written, 4).setUint32(0, total, true);
    return 0;
  }
}
