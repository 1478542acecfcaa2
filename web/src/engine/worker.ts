/** Holds one trace, and answers the page's calls one after another. */
import { tableText } from '../../../wasm/api/comparison.ts';
import { messageOf, TracedropError } from '../../../wasm/api/error.ts';
import { blobSource } from '../../../wasm/api/source.ts';
import { Trace } from '../../../wasm/api/trace.ts';
import type { Calls, Reply, Request } from './protocol.ts';

const PROGRESS_EVERY_MS = 50;

type Handlers = {
  [Name in keyof Calls]: (
    argument: Calls[Name]['argument'],
    report: (fraction: number) => void,
  ) => Calls[Name]['result'] | Promise<Calls[Name]['result']>;
};

let trace: Trace;

const handlers: Handlers = {
  async start({ module }): Promise<undefined> {
    trace = await Trace.create(module);
  },
  identify: ({ file }) => trace.identify(blobSource(file)),
  async add({ file }, report): Promise<undefined> {
    await trace.add(blobSource(file), { onProgress: ({ done }) => report(done / file.size) });
  },
  query: ({ name, options }) => trace.query(name, options),
  pprof: ({ options }) => new Blob([trace.pprof(options)], { type: 'application/octet-stream' }),
  aggregate: ({ options }) => new Blob([trace.aggregate(options)]),
  async compare({ before, after }): Promise<undefined> {
    trace.compare(
      new Uint8Array(await before.arrayBuffer()),
      new Uint8Array(await after.arrayBuffer()),
    );
  },
  tableText: ({ format, options }) => tableText(trace, format, options),
};

function send(reply: Reply): void {
  self.postMessage(reply);
}

async function answer<Name extends keyof Calls>({
  id,
  call,
  argument,
}: Request<Name>): Promise<void> {
  let reportedAt = 0;
  const report = (fraction: number): void => {
    if (fraction < 1 && performance.now() - reportedAt < PROGRESS_EVERY_MS) return;
    reportedAt = performance.now();
    send({ id, kind: 'progress', fraction });
  };
  try {
    send({ id, kind: 'done', result: await handlers[call](argument, report) });
  } catch (error) {
    const crashed = error instanceof TracedropError && error.code === 'internal';
    send({ id, kind: crashed ? 'crashed' : 'failed', message: messageOf(error) });
  }
}

let queue = Promise.resolve();
self.onmessage = ({ data }: MessageEvent<Request>): void => {
  queue = queue.then(() => answer(data));
};
