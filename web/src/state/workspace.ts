import { batch, signal } from '@preact/signals';
import { baseName } from '../../../wasm/api/base-name.ts';
import { messageOf } from '../../../wasm/api/error.ts';
import { type Part, partOf } from '../../../wasm/api/options.ts';
import { listDropped } from '../dropped-folders.ts';
import { sampleFile } from '../engine/assets.ts';
import { Engine, EngineStopped } from '../engine/engine.ts';
import { unpackSavedPage } from '../share/saved-page.ts';
import { Notices } from './notices.ts';
import { PartOffer } from './part-offer.ts';
import { Run } from './run.ts';
import { symbolPlaces } from './symbol-places.ts';

/** Each open trace holds a worker's worth of memory. */
const MOST_RUNS = 2;

/** The notes named as one of `traces` go with that trace alone. Everything else goes with each. */
function companionsOf(trace: File, traces: readonly File[], others: readonly File[]): File[] {
  const names = new Set(traces.map((file) => baseName(file.name)));
  return others.filter(
    (file) => baseName(file.name) === baseName(trace.name) || !names.has(baseName(file.name)),
  );
}

/** Everything on the page that is not of one trace. */
export class Workspace {
  /** Of two, the first is a comparison's "before". */
  readonly runs = signal<readonly Run[]>([]);
  readonly current = signal<Run | null>(null);
  /** Traces still being read. The open ones stay until these succeed. */
  readonly loading = signal<readonly Run[]>([]);
  /** Traces of which the user is asked to choose a part. */
  readonly offers = signal<readonly PartOffer[]>([]);
  /** Ids from views/registry.ts and panels/registry.ts. A wide window has room for a panel from the start. */
  readonly view = signal('overview');
  readonly panel = signal<string | null>(window.innerWidth >= 1600 ? 'export' : null);
  readonly notices = new Notices();

  /** Notes and symbols that came before any trace. */
  #early: File[] = [];
  /** The runs that were opened as a pair with each, in the order given. */
  readonly #together = new WeakMap<Run, readonly Run[]>();
  #sorting: Promise<void> = Promise.resolve();

  /** Takes whatever was dropped or picked: traces, notes and symbols, in any order. */
  open(files: readonly File[]): void {
    if (files.length === 0) return;
    this.notices.clear();
    this.#sorting = this.#sorting
      .then(async () => this.#sort((await Promise.all(files.map(unpackSavedPage))).flat()))
      .catch((error: unknown) => this.notices.show('error', messageOf(error)));
  }

  async openSample(): Promise<void> {
    try {
      this.open([await sampleFile()]);
    } catch (error) {
      this.notices.show('error', `The sample could not be loaded: ${messageOf(error)}`);
    }
  }

  cancel(): void {
    for (const run of this.loading.peek()) {
      run.close();
      this.notices.show('info', `Stopped reading ${run.file.name}.`);
    }
    this.loading.value = [];
  }

  close(run: Run): void {
    run.close();
    batch(() => {
      this.runs.value = this.runs.peek().filter((other) => other !== run);
      if (this.current.peek() === run) this.current.value = this.runs.peek().at(-1) ?? null;
    });
  }

  swap(): void {
    this.runs.value = this.runs.peek().toReversed();
  }

  /** Reads an open trace a second time, so that two of its ranges can be compared. */
  openAgain(run: Run): void {
    this.cancel();
    const again = new Run(run.file, this.notices);
    this.#together.set(again, [run, again]);
    void this.#loadAgain(again, run.companions.peek(), partOf(run.options.peek()));
  }

  /** Offers to load a part of the run's file, in place of any earlier offer for it. */
  offerPart(run: Run, problem: string | null, companions = run.companions.peek()): void {
    const isOfRun = ({ file }: PartOffer): boolean => file.name === run.file.name;
    for (const offer of this.offers.peek().filter(isOfRun)) this.withdraw(offer);
    this.offers.value = [...this.offers.peek(), new PartOffer(run, companions, problem)];
  }

  withdraw(offer: PartOffer): void {
    offer.close();
    this.offers.value = this.offers.peek().filter((other) => other !== offer);
  }

  loadPart(offer: PartOffer, part: Part): void {
    this.withdraw(offer);
    void this.#loadAgain(new Run(offer.file, this.notices), offer.companions, part);
  }

  async addTo(run: Run, files: readonly File[], optional?: readonly File[]): Promise<File[]> {
    try {
      const added = await run.add(files, optional);
      const names = added.map((file) => file.name).join(', ');
      if (names) this.notices.show('info', `Added ${names} to ${run.file.name}.`);
      return added;
    } catch (error) {
      run.report(error);
      return [];
    }
  }

  /** Folders hold symbols, for the traces that are open and those that follow. */
  async openFolders(folders: readonly FileSystemDirectoryEntry[]): Promise<void> {
    for (const folder of folders) {
      try {
        symbolPlaces.addFolder(await listDropped(folder));
        this.notices.show('info', `Symbols are now looked for in the folder ${folder.name}.`);
      } catch (error) {
        this.notices.show('error', `${folder.name}: ${messageOf(error)}`);
      }
    }
  }

  async #sort(files: readonly File[]): Promise<void> {
    const engine = new Engine();
    const traces: File[] = [];
    const unknown: File[] = [];
    const others: File[] = [];
    const symbols: File[] = [];
    for (const file of files) {
      try {
        const kind = await engine.call('identify', { file });
        (kind === 'trace' ? traces : kind === 'unknown' ? unknown : others).push(file);
        if (kind === 'symbols') symbols.push(file);
      } catch (error) {
        if (error instanceof EngineStopped) throw error;
        this.notices.show('error', `${file.name}: ${messageOf(error)}`);
      }
    }
    // Reading an unknown file as the trace is what gets the core to say what it is.
    if (traces.length === 0) traces.push(...unknown.splice(0, 1));
    const attach = async (files: readonly File[]): Promise<void> => {
      if (files.length > 0) await this.#attach(files, symbols);
    };
    if (traces.length > 0) {
      const companions = [...this.#early.splice(0), ...others, ...unknown];
      void this.#start(traces, companions, engine).then((hadNone) =>
        attach(hadNone ? companions : []),
      );
    } else {
      engine.close();
      void attach(others);
    }
  }

  /** Symbols go to whichever open traces have their id. */
  async #attach(files: readonly File[], symbols: readonly File[]): Promise<void> {
    const run = this.loading.peek().at(-1) ?? this.current.peek();
    if (run) {
      const runs = [...this.runs.peek(), ...this.loading.peek()];
      const isOf = (owner: Run, file: File): boolean =>
        baseName(owner.file.name) === baseName(file.name);
      const notes = files.filter((file) => !symbols.includes(file));
      for (const owner of new Set(runs)) {
        const own = notes.filter(
          (file) =>
            isOf(owner, file) || (owner === run && !runs.some((other) => isOf(other, file))),
        );
        if (own.length > 0) void this.addTo(owner, own);
      }
      if (symbols.length === 0) return;
      const other = runs.find((each) => each !== run);
      await this.addTo(run, symbols, other ? await this.addTo(other, symbols, symbols) : []);
    } else {
      this.#early.push(...files);
      const names = this.#early.map((file) => file.name).join(', ');
      this.notices.show(
        'info',
        `${names}: no trace here. Drop the trace now, and they will be read together.`,
      );
    }
  }

  /**
   * Opens the first of `traces` that can be read. A zip shows only by its end that it holds no trace,
   * so the rest are tried as notes or symbols. True: they were all for traces that were open before.
   */
  async #start(traces: readonly File[], others: readonly File[], engine: Engine): Promise<boolean> {
    this.cancel();
    const untried = [...traces];
    const together: Run[] = [];
    const refusals = new Map<File, string>();
    const fillPlace = async (started?: Engine): Promise<void> => {
      const file = untried.shift();
      if (!file) return;
      const run = new Run(file, this.notices, started);
      together.push(run);
      this.#together.set(run, together);
      const refusal = await this.#load(run, companionsOf(file, traces, others));
      if (refusal === null) return;
      refusals.set(file, refusal);
      together.splice(together.indexOf(run), 1);
      await fillPlace();
    };
    await Promise.all(
      Array.from({ length: MOST_RUNS }, (_, place) => fillPlace(place === 0 ? engine : undefined)),
    );

    const takers = this.runs
      .peek()
      .filter((run) => together.length === 0 || together.includes(run));
    let areAllTaken = true;
    for (const file of [...refusals.keys(), ...untried]) {
      if (await this.#offerAsCompanion(file, takers)) continue;
      areAllTaken = false;
      const refusal = refusals.get(file);
      const leftOut = `${file.name} was left out: ${MOST_RUNS} traces can be open at once.`;
      this.notices.show(refusal ? 'error' : 'warning', refusal ?? leftOut);
    }
    return areAllTaken && together.length === 0;
  }

  /** Whether any of `runs` had a use for the file. */
  async #offerAsCompanion(file: File, runs: readonly Run[]): Promise<boolean> {
    const traces = runs.map((run) => run.file);
    const added = await Promise.all(
      runs
        .filter((run) => run.file !== file && run.phase.peek().name !== 'crashed')
        .map((run) => this.addTo(run, companionsOf(run.file, traces, [file]), [file])),
    );
    return added.flat().length > 0;
  }

  /** Answers with why the file is no trace that can be read. Any other failure is dealt with here. */
  async #load(run: Run, companions: readonly File[], part?: Part): Promise<string | null> {
    const isWanted = (): boolean => this.loading.peek().includes(run);
    this.loading.value = [...this.loading.peek(), run];
    try {
      await run.read(companions, part);
      if (isWanted()) this.#admit(run);
    } catch (error) {
      run.close();
      if (!isWanted()) return null;
      const phase = run.phase.peek();
      const cause =
        phase.name === 'crashed'
          ? `The trace reader stopped unexpectedly (${phase.cause}).`
          : messageOf(error);
      if (run.lacksMemory.peek()) this.offerPart(run, cause, companions);
      else if (phase.name === 'crashed') this.notices.show('error', `${run.file.name}: ${cause}`);
      else return `${run.file.name}: ${cause}`;
    } finally {
      this.loading.value = this.loading.peek().filter((other) => other !== run);
    }
    return null;
  }

  async #loadAgain(run: Run, companions: readonly File[], part: Part): Promise<void> {
    const refusal = await this.#load(run, companions, part);
    if (refusal) this.notices.show('error', refusal);
  }

  #admit(run: Run): void {
    const together = this.#together.get(run) ?? [run];
    const earlier = this.runs.peek().filter((other) => !together.includes(other));
    const same = earlier.find(
      (other) => other.fingerprint === run.fingerprint && other.file.name === run.file.name,
    );
    // Another try at "after" is compared with the same "before".
    const unseen = same
      ? undefined
      : this.view.peek() === 'compare'
        ? earlier.at(-1)
        : (earlier.find((other) => other !== this.current.peek()) ?? earlier[0]);
    const place = same ? this.runs.peek().indexOf(same) : MOST_RUNS;
    if (same) this.close(same);
    if (unseen && this.runs.peek().length >= MOST_RUNS) {
      this.close(unseen);
      this.notices.show(
        'info',
        `Closed ${unseen.file.name}: ${MOST_RUNS} traces can be open at once.`,
      );
    }
    const runs = this.runs.peek().toSpliced(place, 0, run);
    const isPair = together.length > 1 && together.every((other) => runs.includes(other));
    batch(() => {
      this.runs.value = isPair ? [...together] : runs;
      this.current.value = isPair ? (together.at(-1) ?? run) : run;
      if (isPair) this.view.value = 'compare';
    });
  }
}
