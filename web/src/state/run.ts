import { batch, computed, signal } from '@preact/signals';
import { messageOf } from '../../../wasm/api/error.ts';
import { type Part, partOf } from '../../../wasm/api/options.ts';
import type {
  Options,
  Overview,
  ProcessRow,
  Queries,
  Tag,
  TagList,
} from '../../../wasm/api/types.ts';
import { Cancelled, Engine, EngineStopped } from '../engine/engine.ts';
import { counted } from '../format.ts';
import type { Notices } from './notices.ts';
import { fingerprintOf, loadTags, newerTagsWarning, saveTags } from './saved-tags.ts';
import { symbolsOf } from './symbols.ts';
import { withTags } from './tag-edits.ts';

export type Phase =
  | { name: 'reading'; fileName: string; fraction: number }
  | { name: 'ready' }
  | { name: 'crashed'; cause: string };

/** What the details panel shows. The ids are the overview's. */
export interface Selection {
  process: number;
  thread: number | null;
}

/** Flame graphs leave bare addresses out, so the page names them by module. */
export const PAGE_DEFAULTS: Options = { unknownFrames: 'module' };

/** The options that change a thread's figures. With these the same, the threads are not asked for again. */
function figuresKey({ timeStart, timeEnd, event }: Options): string {
  return JSON.stringify([timeStart, timeEnd, event]);
}

function withThreadsOf(known: Overview, fresh: Overview): Overview {
  const threads = new Map(known.processes.map((process) => [process.id, process.threads]));
  for (const process of fresh.processes) process.threads = threads.get(process.id) ?? [];
  return fresh;
}

/** One open trace: its worker, its options, and the overview under those options. */
export class Run {
  static #count = 0;
  readonly id = Run.#count++;

  readonly phase = signal<Phase>({ name: 'ready' });
  /** The one set of options behind every view, the export and the command line. */
  readonly options = signal<Options>(PAGE_DEFAULTS);
  readonly overview = signal<Overview | null>(null);
  /** Why the core refused the options. The overview is then that of the last ones it took. */
  readonly optionError = signal<string | null>(null);
  /** The notes and symbols read since the trace. Any answer may change with them. */
  readonly companions = signal<readonly File[]>([]);
  /** Something that was asked of the open trace did not fit in its memory budget. */
  readonly lacksMemory = signal(false);
  readonly selection = signal<Selection | null>(null);
  /** Why the tags are not being saved. */
  readonly tagWarning = signal<string | null>(null);
  readonly tags = computed(() => this.options.value.tags ?? []);
  /** Ids in the frames and tags exclude each other. */
  readonly includesIds = computed(() =>
    Boolean(this.options.value.includeProcessIds || this.options.value.includeProcessAndThreadIds),
  );

  readonly file: File;
  fingerprint = '';
  readonly #notices: Notices;
  #engine: Engine;
  /** Files are read one after another, in the order given. */
  #reading: Promise<unknown> = Promise.resolve();
  #stopReading = new AbortController();
  #refreshing: Promise<void> | null = null;
  #stale = false;
  #threadsKey: string | null = null;

  constructor(file: File, notices: Notices, engine = new Engine()) {
    this.file = file;
    this.#notices = notices;
    this.#engine = engine;
  }

  /** Reads `part` of the trace, then `companions`. Rejects when the trace cannot be read. */
  async read(companions: readonly File[], part: Part = {}): Promise<void> {
    this.options.value = { ...this.options.peek(), ...part };
    this.#engine.onOutOfMemory = (): void => {
      this.lacksMemory.value = true;
    };
    this.#engine.onDeath = (cause): void => {
      this.phase.value = { name: 'crashed', cause };
    };
    const trace = this.#readTrace();
    this.#reading = trace;
    await Promise.all([trace, this.add(companions)]);
  }

  /** Starts again in a new worker, with the same options and tags. */
  async reread(): Promise<void> {
    const companions = this.companions.peek();
    const phase = this.phase.peek();
    this.#engine.close();
    this.#engine = new Engine();
    this.companions.value = [];
    try {
      await this.read(companions);
    } catch (error) {
      this.#engine.close();
      this.companions.value = companions;
      this.phase.value = phase;
      this.#reportReading(error, this.file);
    }
  }

  /** Stops the file being read, and those that wait for it. What was read before stays. */
  cancelReading(): void {
    this.#stopReading.abort();
    this.#stopReading = new AbortController();
  }

  /** Adds notes or symbols, and answers with those that were read. The others leave a notice, unless `optional`. */
  add(files: readonly File[], optional: readonly File[] = []): Promise<File[]> {
    if (this.phase.peek().name === 'crashed')
      return Promise.reject(new Error(`Read ${this.file.name} again before adding files to it.`));
    const { signal: stop } = this.#stopReading;
    const added = this.#reading.then(() => this.#readCompanions(files, optional, stop));
    this.#reading = added;
    return added;
  }

  get engine(): Engine {
    return this.#engine;
  }

  /** For symbols that came from a folder or a store: they change answers as a companion does. */
  noteNewSymbols(): void {
    this.companions.value = [...this.companions.peek()];
    void this.#refresh();
  }

  close(): void {
    this.#engine.close();
  }

  /** Asks the core, under this run's options and the query's own. */
  query<Name extends keyof Queries>(
    name: Name,
    options: Options & Queries[Name]['options'],
  ): Promise<Queries[Name]['answer']> {
    return this.#engine.query(name, { ...this.options.peek(), ...options });
  }

  /** Waits for the search for symbols, which the user can cancel. */
  async pprof(stop?: AbortSignal): Promise<Blob> {
    await symbolsOf(this).settled();
    const profile = await this.#engine.call(
      'pprof',
      { options: this.options.peek() },
      undefined,
      stop,
    );
    stop?.throwIfAborted();
    return profile;
  }

  /** What a comparison needs of this run. Its tags go with each query instead. */
  aggregate(): Promise<Blob> {
    return this.#engine.call('aggregate', { options: { ...this.options.peek(), tags: [] } });
  }

  /** An `undefined` value goes back to the default. */
  setOptions(changes: { [Name in keyof Options]?: Options[Name] | undefined }): void {
    const entries = Object.entries({ ...this.options.peek(), ...changes });
    this.options.value = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    if ('tags' in changes) this.tagWarning.value = saveTags(this.fingerprint, changes.tags ?? []);
    void this.#refresh();
  }

  /** Options that came with a link. Its tags do not replace the saved ones until one is edited. */
  adoptOptions(options: Options): Promise<void> {
    this.options.value = { ...this.options.peek(), ...options };
    return this.#refresh();
  }

  /** Each replaces the tag of its process. An empty one removes it. */
  addTags(added: readonly Tag[]): void {
    const keys = this.overview.peek()?.processes.map(({ key }) => key) ?? [];
    const tags = withTags(this.tags.peek(), added, keys);
    this.setOptions({ tags: tags.length > 0 ? tags : undefined });
  }

  readonly #pids = computed(() => this.options.value.pids && new Set(this.options.value.pids));

  /** Whether the export holds `process`. A tick shows here before the core has answered. */
  includes(process: ProcessRow): boolean {
    return (
      this.#pids.value?.has(process.key) ??
      (this.options.value.processFilter === '*' || process.selected)
    );
  }

  setIncluded(processes: readonly ProcessRow[], included: boolean): void {
    const all = this.overview.peek()?.processes ?? [];
    const changed = new Set(processes.map((process) => process.id));
    const chosen = all.filter((process) =>
      changed.has(process.id) ? included : this.includes(process),
    );
    if (chosen.length === all.length) this.setOptions({ processFilter: '*', pids: undefined });
    else this.setOptions({ processFilter: undefined, pids: chosen.map((process) => process.key) });
  }

  /** Shows what went wrong, unless the worker's end has already said it. */
  report(error: unknown, prefix = ''): void {
    if (!(error instanceof EngineStopped)) this.#notices.show('error', prefix + messageOf(error));
  }

  #reportReading(error: unknown, file: File): void {
    if (error instanceof Cancelled) this.#notices.show('info', `Stopped reading ${file.name}.`);
    else this.report(error, `${file.name}: `);
  }

  #readFile(file: File, stop: AbortSignal, part?: Part): Promise<TagList | undefined> {
    const show = (fraction: number): void => {
      this.phase.value = { name: 'reading', fileName: file.name, fraction };
    };
    show(0);
    return this.#engine.call('add', { file, part }, show, stop);
  }

  async #readTrace(): Promise<void> {
    await this.#readFile(this.file, this.#stopReading.signal, partOf(this.options.peek()));
    if (this.fingerprint) return;
    this.fingerprint = await fingerprintOf(this.file);
    this.tagWarning.value = newerTagsWarning(this.fingerprint);
    const tags = loadTags(this.fingerprint);
    if (tags.length > 0) this.options.value = { ...this.options.peek(), tags };
  }

  #takeTags({ tags, skipped }: TagList, file: File): void {
    this.addTags(tags);
    if (skipped.length === 0) return;
    const lines = counted(skipped.length, 'line');
    this.#notices.show('warning', `${file.name}: skipped ${lines}, as not PID:TAG.`);
  }

  async #readCompanions(
    files: readonly File[],
    optional: readonly File[],
    stop: AbortSignal,
  ): Promise<File[]> {
    const added: File[] = [];
    const kept: File[] = [];
    for (const file of files) {
      try {
        const list = await this.#readFile(file, stop);
        added.push(file);
        if (list) this.#takeTags(list, file);
        else kept.push(file);
      } catch (error) {
        if (error instanceof EngineStopped) throw error;
        if (!optional.includes(file)) this.#reportReading(error, file);
      }
    }
    this.companions.value = [...this.companions.peek(), ...kept];
    this.#threadsKey = null;
    await this.#refresh();
    if (this.phase.peek().name === 'crashed') throw new EngineStopped();
    if (!this.overview.peek()) throw new Error(this.optionError.peek() ?? 'Reading was cancelled.');
    this.phase.value = { name: 'ready' };
    return added;
  }

  /** Keeps one query under way, so that fast typing does not queue one for each key. */
  #refresh(): Promise<void> {
    this.#stale = true;
    this.#refreshing ??= (async (): Promise<void> => {
      while (this.#stale) {
        this.#stale = false;
        await this.#askOverview();
      }
      this.#refreshing = null;
    })();
    return this.#refreshing;
  }

  /** A pprof's own options and tags become the run's, so that they show and can be changed. */
  #startAsWritten({ writtenWith, processes }: Overview): void {
    const own = processes.flatMap(({ key, fileTag }) =>
      fileTag ? { process: key, tag: fileTag } : [],
    );
    const options = this.options.peek();
    this.options.value = {
      ...options,
      ...writtenWith,
      ...(own.length > 0 && { tags: options.tags ?? own, keepTags: false }),
    };
    this.#stale = true;
  }

  async #askOverview(): Promise<void> {
    const key = figuresKey(this.options.peek());
    const known = key === this.#threadsKey ? this.overview.peek() : null;
    try {
      const fresh = await this.query('overview', { threads: !known });
      if (fresh.writtenWith && !this.overview.peek()) this.#startAsWritten(fresh);
      if (!known) this.#threadsKey = key;
      batch(() => {
        this.overview.value = known ? withThreadsOf(known, fresh) : fresh;
        this.optionError.value = null;
      });
    } catch (error) {
      if (!(error instanceof EngineStopped)) this.optionError.value = messageOf(error);
    }
  }
}
