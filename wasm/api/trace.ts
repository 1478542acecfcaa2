import { CORE_ERRORS, type ErrorCode, TracedropError } from './error.ts';
import { type Exports, Module, type Pointer } from './module.ts';
import { joinNodeSources } from './node-runs.ts';
import { reportingFailures } from './read-failures.ts';
import { CHUNK_SIZE, readRange, type Source } from './source.ts';
import { MAX_RANGES, type Range, supply } from './supply.ts';
import type { Options, Queries, Survey, TagList, Warned } from './types.ts';
import type {} from './unwinding.ts';

/** The kinds of file, in the order of the core's TdFileKind. */
const FILE_KINDS = ['unknown', 'trace', 'notes', 'symbols'] as const;
export type FileKind = (typeof FILE_KINDS)[number];

export interface Settings {
  /** Bytes that the trace may hold at once. By default, all that WebAssembly can address. */
  memoryBudget?: number;
  /** Is told once of each unknown option, such as a misspelt one. By default, `console.warn`. */
  onWarning?: (message: string) => void;
  /** With `false`, adding a binary does not read the trace again. Call `unwind` after the last. */
  autoUnwind?: boolean;
}

export interface Progress {
  /** The file being read. */
  name: string;
  /** Bytes so far and in all, over every file of the call. `null`: not known, as with a pipe. */
  done: number;
  total: number | null;
  /** Loading a part reads the trace three times, and `done` starts again. Absent on the first. */
  pass?: number;
}

export interface AddOptions {
  onProgress?: (progress: Progress) => void;
  /** Stops the reading, which then throws the signal's reason. */
  signal?: AbortSignal;
  /** With `unasked`, a symbol file is never matched by name, and gives no name that is in doubt. */
  options?: Options & {
    unasked?: boolean;
    /** With `unasked`: the id of a module with no build id that was mapped from this very file. */
    checkedModule?: number;
  };
  /** Takes the tags of a `PID:TAG` list that follows the trace. Without it, such a file is refused. */
  onTags?: (list: TagList, source: Source) => void;
}

/** Takes the next piece of an answer, which is valid during the call. Throwing stops the query. */
export type Write = (bytes: Uint8Array) => void;

interface ReadFile {
  source: Source;
  options: AddOptions['options'];
}

const HEAD_SIZE = 65536;
const MAX_TAG_LIST_SIZE = 1 << 20;
const MAX_TITLE_LINES = 4;
const PAGE_SIZE = 4096;
const RANGE_SIZE = 16;
const SIZE_UNKNOWN = 2n ** 64n - 1n;

function hasCode(error: unknown, code: ErrorCode): boolean {
  return error instanceof TracedropError && error.code === code;
}

/** One trace, with its notes and symbols, in a WebAssembly memory of its own. */
export class Trace {
  #instance: Module | undefined;
  #handle: Pointer;
  readonly #budget: bigint;
  readonly #autoUnwind: boolean;
  /** The files that were read, the trace first. They are kept only if it has stacks to unwind. */
  #files: ReadFile[] = [];
  readonly #chunk: Pointer;
  readonly #ranges: Pointer;
  readonly #onWarning: (message: string) => void;
  readonly #warned = new Set<string>();
  #reading = false;
  #hasTrace = false;

  /** `wasm` is tracedrop.wasm, as bytes or compiled. */
  static async create(
    wasm: BufferSource | WebAssembly.Module,
    settings: Settings = {},
  ): Promise<Trace> {
    return new Trace(await Module.create(wasm), settings);
  }

  private constructor(
    module: Module,
    { memoryBudget = 0, onWarning, autoUnwind = true }: Settings,
  ) {
    this.#onWarning = onWarning ?? ((message): void => console.warn(`tracedrop: ${message}`));
    this.#instance = module;
    this.#budget = BigInt(Math.floor(memoryBudget));
    this.#autoUnwind = autoUnwind;
    this.#handle = this.#createHandle();
    // Unless it starts on a page, the system's copy into it is three times slower on AMD.
    this.#chunk = Math.ceil(module.allocate(CHUNK_SIZE + PAGE_SIZE) / PAGE_SIZE) * PAGE_SIZE;
    this.#ranges = module.allocate(MAX_RANGES * RANGE_SIZE);
  }

  #createHandle(): Pointer {
    const handle = this.#module.call((core) => core.td_wasm_create(this.#budget));
    if (!handle) throw new TracedropError('no-memory', 'There is not enough memory.');
    return handle;
  }

  get version(): string {
    return this.#module.text(this.#module.call((core) => core.td_version()));
  }

  /** The size of the module's memory. It never shrinks, so this is also its peak. */
  get memoryBytes(): number {
    return this.#module.memoryBytes;
  }

  /** Tells a file's kind from its first bytes. */
  async identify(source: Source): Promise<FileKind> {
    const head = await readRange(reportingFailures(source), 0, HEAD_SIZE);
    this.#module.bytes(this.#chunk, head.length).set(head);
    const kind = this.#module.call((core) => core.td_identify(this.#chunk, head.length));
    return FILE_KINDS[kind] ?? 'unknown';
  }

  /**
   * Reads one file: first the trace, then any notes and symbols. A failure on a later file leaves
   * the trace as it was; after a failure on the trace itself, close it.
   */
  async add(source: Source, addOptions: AddOptions = {}): Promise<void> {
    await this.#add(source, addOptions);
    if (this.#autoUnwind) await this.unwind(addOptions);
  }

  /**
   * Reads a `--call-graph dwarf` recording and its other files again, if binaries have come that
   * mend its stacks. Returns whether it did. Until it ends, and after a failure, queries give the
   * earlier stacks. Processes, threads and modules keep their ids.
   */
  async unwind({ onProgress, signal }: AddOptions = {}): Promise<boolean> {
    const [first, ...others] = this.#files;
    if (!first || !this.query('unwinding').canImprove) return false;
    let spare = this.#createHandle();
    try {
      this.#check(
        this.#module.call((core) => core.td_unwind_with(spare, this.#handle)),
        spare,
      );
      await this.#read(spare, first.source, { onProgress, signal, options: first.options }, true);
      const kept = [first];
      for (const file of others) {
        try {
          await this.#read(
            spare,
            file.source,
            { onProgress, signal, options: file.options },
            false,
          );
          kept.push(file);
        } catch (error) {
          // A download may have been removed since. Its module is then without symbols again.
          if (!hasCode(error, 'read-failed')) throw error;
        }
      }
      [this.#handle, spare, this.#files] = [spare, this.#handle, kept];
    } finally {
      this.#instance?.call((core) => core.td_destroy(spare));
    }
    return true;
  }

  /** A pipe cannot be read again, and a survey has no stacks. */
  #keepForUnwinding(file: ReadFile, isTrace: boolean): void {
    if (file.source.size === null || 'survey' in (file.options ?? {})) return;
    if (isTrace ? this.query('unwinding').hasStackCopies : this.#files.length > 0)
      this.#files.push(file);
  }

  async #add(source: Source, addOptions: AddOptions): Promise<void> {
    try {
      const isTrace = !this.#hasTrace;
      await this.#read(this.#handle, source, addOptions, isTrace);
      this.#hasTrace = true;
      this.#keepForUnwinding({ source, options: { ...addOptions.options } }, isTrace);
    } catch (error) {
      const mayBeTags = addOptions.onTags && this.#hasTrace && hasCode(error, 'bad-input');
      const list = mayBeTags && (await this.#tagListIn(source));
      if (!list) throw error;
      addOptions.onTags?.(list, source);
    }
  }

  async #tagListIn(source: Source): Promise<TagList | null> {
    if (source.size === null) return null;
    const isTooLong = source.size > MAX_TAG_LIST_SIZE;
    const bytes = await readRange(
      reportingFailures(source),
      0,
      isTooLong ? HEAD_SIZE : source.size,
    );
    const fileInHex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
    const list = this.query('parseTags', { fileInHex });
    const { tags, skipped } = list;
    if (tags.length === 0 || skipped.length > tags.length + MAX_TITLE_LINES) return null;
    if (!isTooLong) return list;
    const limit = `${MAX_TAG_LIST_SIZE / 2 ** 20} MiB`;
    throw new TracedropError(
      'bad-input',
      `${source.name} is past the limit of ${limit} for a list of tags.`,
    );
  }

  async #read(
    handle: Pointer,
    source: Source,
    { onProgress, signal, options = {} }: AddOptions,
    isTrace: boolean,
  ): Promise<void> {
    if (this.#reading) throw new TracedropError('usage', 'Another file is still being read.');
    signal?.throwIfAborted();
    const { name, size } = source;
    const module = this.#module;
    this.#check(
      module.withText(name, (nameText) =>
        module.withText(JSON.stringify(options), (optionsText, core) =>
          core.td_begin(handle, nameText, BigInt(size ?? SIZE_UNKNOWN), optionsText),
        ),
      ),
      handle,
    );
    this.#reportWarnings();
    let done = 0;
    let pass: number | undefined;
    const feed = (offset: number, bytes: Uint8Array): void => {
      signal?.throwIfAborted();
      if (offset === 0 && done > 0 && isTrace) [done, pass] = [0, (pass ?? 1) + 1];
      done = Math.min(done + bytes.length, size ?? Infinity);
      this.#feed(handle, offset, bytes);
      onProgress?.({ name, done, total: size, pass });
    };
    this.#reading = true;
    try {
      const wanted = (limit: number): Range[] => this.#wanted(handle, limit);
      const room = (length: number): Uint8Array => this.#module.bytes(this.#chunk, length);
      await supply({ wanted, room, feed }, reportingFailures(source));
    } finally {
      this.#reading = false;
    }
    signal?.throwIfAborted();
    this.#check(
      this.#module.call((core) => core.td_finish(handle)),
      handle,
    );
  }

  /** Reads a trace without keeping its activity, in little memory. Close the `Trace` afterwards. */
  async survey(sources: readonly Source[], addOptions: AddOptions = {}): Promise<Survey> {
    await this.addAll(sources, { ...addOptions, options: { survey: true } as Options });
    return this.query('survey');
  }

  /** Reads files given in any order: the trace goes first. Stops at the first that fails. */
  async addAll(given: readonly Source[], addOptions: AddOptions = {}): Promise<void> {
    const sources = await joinNodeSources(given);
    const kinds = sources.length > 1 ? await Promise.all(sources.map((s) => this.identify(s))) : [];
    // With no trace among them, the unknown file is the one whose refusal explains the most.
    const order: FileKind[] = ['trace', 'unknown', 'notes', 'symbols'];
    const sorted = sources
      .map((source, i) => ({ source, rank: order.indexOf(kinds[i] ?? 'trace') }))
      .sort((a, b) => a.rank - b.rank);
    const sum = sources.reduce((bytes, source) => bytes + (source.size ?? Infinity), 0);
    const total = Number.isFinite(sum) ? sum : null;
    let before = 0;
    const add = async (source: Source): Promise<void> => {
      let read = 0;
      const onProgress = ({ name, done, pass }: Progress): void => {
        read = done;
        addOptions.onProgress?.({ name, done: before + done, total, pass });
      };
      await this.#add(source, { ...addOptions, onProgress });
      before += source.size ?? read;
    };
    const traces = sorted.filter(({ rank }) => rank === 0).map(({ source }) => source);
    await this.#addTraceFirst(traces, add);
    for (const { source } of sorted.slice(traces.length)) await add(source);
    if (this.#autoUnwind) await this.unwind(addOptions);
  }

  /** Only its end shows that a zip holds no trace. Such a zip is read again after the trace. */
  async #addTraceFirst(sources: Source[], add: (source: Source) => Promise<void>): Promise<void> {
    const deferred: Source[] = [];
    let refusal: unknown;
    for (const source of sources) {
      await add(source).catch((error: unknown) => {
        // The core takes no other file after a trace that failed part way.
        if (refusal && hasCode(error, 'usage')) throw refusal;
        const isLastChance = this.#hasTrace || source.size === null || source === sources.at(-1);
        if (isLastChance || !hasCode(error, 'bad-input')) throw error;
        refusal = error;
        deferred.push(source);
      });
    }
    for (const source of deferred) await add(source);
  }

  query<K extends keyof Queries>(
    name: K,
    options?: Options & Queries[K]['options'],
  ): Queries[K]['answer'] & Warned {
    const decoder = new TextDecoder();
    let text = '';
    this.queryTo(name, options ?? {}, (bytes) => {
      text += decoder.decode(bytes, { stream: true });
    });
    return JSON.parse(text + decoder.decode());
  }

  /** The gzipped profile: whole, or piece by piece through `write`. */
  pprof(options?: Options): Uint8Array<ArrayBuffer>;
  pprof(options: Options, write: Write): undefined;
  pprof(options: Options = {}, write?: Write): Uint8Array<ArrayBuffer> | undefined {
    if (!write) return this.queryBytes('pprof', options);
    this.queryTo('pprof', options, write);
    return undefined;
  }

  /** The selected processes' samples by function, for a `Comparison`. */
  aggregate(options: Options = {}): Uint8Array<ArrayBuffer> {
    return this.queryBytes('aggregate', options);
  }

  /** Takes the aggregates of each side's runs, which the `compare` queries then answer about. */
  compare(
    before: Uint8Array | readonly Uint8Array[],
    after: Uint8Array | readonly Uint8Array[],
  ): void {
    const sides = [[before].flat(), [after].flat()];
    const [first, second] = sides.map(([run]) => run);
    if (!first || !second) throw new TracedropError('usage', 'Each side needs at least one run.');
    this.#withBytes([first, second], (core, at) =>
      core.td_compare(this.#handle, at, first.length, at + first.length, second.length),
    );
    for (const [side, runs] of sides.entries()) {
      for (const run of runs.slice(1)) {
        this.#withBytes([run], (core, at) =>
          core.td_compare_add(this.#handle, side, at, run.length),
        );
      }
    }
  }

  /** Calls the core with `parts` copied into its memory, one after another. */
  #withBytes(parts: Uint8Array[], call: (core: Exports, at: Pointer) => number): void {
    const module = this.#module;
    const block = module.allocate(parts.reduce((size, part) => size + part.length, 1));
    let at = block;
    for (const part of parts) {
      module.bytes(at, part.length).set(part);
      at += part.length;
    }
    const code = module.call((core) => call(core, block));
    module.call((core) => core.free(block));
    this.#check(code);
  }

  /** Any query's answer as the core wrote it. */
  queryBytes(name: string, options: object = {}): Uint8Array<ArrayBuffer> {
    const pieces: Uint8Array[] = [];
    this.queryTo(name, options, (bytes) => pieces.push(bytes.slice()));
    const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
    let length = 0;
    for (const piece of pieces) {
      whole.set(piece, length);
      length += piece.length;
    }
    return whole;
  }

  /** Any query's answer, piece by piece. */
  queryTo(name: string, options: object, write: Write): void {
    const module = this.#module;
    const thrown: unknown[] = [];
    module.onWrite = (bytes): boolean => {
      try {
        write(bytes);
      } catch (error) {
        // Unwinding through the core would leak what the query holds.
        thrown.push(error);
      }
      return thrown.length === 0;
    };
    const code = module.withText(name, (nameText) =>
      module.withText(JSON.stringify(options), (optionsText, core) =>
        core.td_wasm_query(this.#handle, nameText, optionsText),
      ),
    );
    module.onWrite = (): boolean => false;
    if (thrown.length) throw thrown[0];
    this.#check(code);
    this.#reportWarnings();
  }

  /** Lets go of the module's whole memory. Any later call fails. */
  close(): void {
    this.#instance = undefined;
  }

  get #module(): Module {
    if (!this.#instance) throw new TracedropError('usage', 'The trace is closed.');
    return this.#instance;
  }

  #check(code: number, handle = this.#handle): void {
    if (code === 0) return;
    const message = this.#module.text(this.#module.call((core) => core.td_error(handle)));
    throw new TracedropError(CORE_ERRORS[code - 1] ?? 'internal', message);
  }

  #reportWarnings(): void {
    const lines = this.#module.text(this.#module.call((core) => core.td_warnings(this.#handle)));
    for (const line of lines.split('\n')) {
      if (!line || this.#warned.has(line)) continue;
      this.#warned.add(line);
      this.#onWarning(line);
    }
  }

  #wanted(handle: Pointer, limit: number): Range[] {
    const count = this.#module.call((core) => core.td_wanted(handle, this.#ranges, limit));
    const view = this.#module.view(this.#ranges, count * RANGE_SIZE);
    return Array.from({ length: count }, (_, i) => ({
      offset: Number(view.getBigUint64(i * RANGE_SIZE, true)),
      size: Number(view.getBigUint64(i * RANGE_SIZE + 8, true)),
    }));
  }

  #feed(handle: Pointer, offset: number, bytes: Uint8Array): void {
    const size = bytes.length;
    const room = this.#module.bytes(this.#chunk, size);
    if (bytes.buffer !== room.buffer) room.set(bytes);
    this.#check(
      this.#module.call((core) => core.td_feed(handle, BigInt(offset), this.#chunk, size)),
      handle,
    );
  }
}
