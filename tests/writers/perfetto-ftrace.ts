/** The events of an FtraceEventBundle. Times are nanoseconds. */
import { type Message, ProtoWriter, packed } from './protobuf';

export interface Task {
  tid: number;
  comm: string;
}

export const IDLE_TASK: Task = { tid: 0, comm: 'swapper' };

/** prev_state, as Linux numbers it from 4.14. */
export const TaskState = {
  runnable: 0,
  sleeping: 1,
  uninterruptible: 2,
  dead: 0x10,
  idle: 0x80,
  preempted: 0x100,
};

export interface Switch {
  time: number;
  from: Task;
  state: number;
  to: Task;
}

export interface Waking {
  time: number;
  by: Task;
  wakes: Task;
}

/** Any other event: `payload` is its field of FtraceEvent. */
export interface OtherEvent {
  time: number;
  by: Task;
  payload: Message;
}

export type FtraceEvent = Switch | Waking | OtherEvent;

const PRIORITY = 120;
const CLONE_THREAD = 0x10000;

export function newTask(
  time: number,
  by: Task,
  task: Task,
  kind: 'thread' | 'process',
): OtherEvent {
  const flags = kind === 'thread' ? CLONE_THREAD : 0;
  return { time, by, payload: { 235: { 1: task.tid, 2: task.comm, 3: flags } } };
}

export function renameTask(time: number, task: Task, comm: string): OtherEvent {
  return { time, by: task, payload: { 236: { 1: task.tid, 2: task.comm, 3: comm } } };
}

export function freeTask(time: number, task: Task): OtherEvent {
  return { time, by: IDLE_TASK, payload: { 240: { 1: task.comm, 2: task.tid } } };
}

const encodedComms = new WeakMap<Task, Buffer>();

function commOf(task: Task): Buffer {
  let comm = encodedComms.get(task);
  if (!comm) {
    comm = Buffer.from(task.comm);
    encodedComms.set(task, comm);
  }
  return comm;
}

function writeEvent(out: ProtoWriter, event: FtraceEvent): void {
  out.number(1, event.time).number(2, 'from' in event ? event.from.tid : event.by.tid);
  if ('from' in event) {
    const { from, state, to } = event;
    out.nested(4, () => {
      out.blob(1, commOf(from)).number(2, from.tid).number(3, PRIORITY).number(4, state);
      out.blob(5, commOf(to)).number(6, to.tid).number(7, PRIORITY);
    });
  } else if ('wakes' in event) {
    const { wakes } = event;
    out.nested(20, () => {
      out.blob(1, commOf(wakes)).number(2, wakes.tid).number(3, PRIORITY).number(4, 1).number(5, 0);
    });
  } else {
    out.fields(event.payload);
  }
}

function compactSched(events: FtraceEvent[]): Message {
  const switches = events.filter((event) => 'from' in event);
  const wakings = events.filter((event) => 'wakes' in event);
  const comms = new Map<string, number>();
  const commIndex = ({ comm }: Task): number => {
    if (!comms.has(comm)) comms.set(comm, comms.size);
    return comms.get(comm) ?? 0;
  };
  const deltas = (list: FtraceEvent[]): Buffer =>
    packed(list.map(({ time }, i) => time - (list[i - 1]?.time ?? 0)));
  return {
    1: deltas(switches),
    2: packed(switches.map(({ state }) => state)),
    3: packed(switches.map(({ to }) => to.tid)),
    4: packed(switches.map(() => PRIORITY)),
    6: packed(switches.map(({ to }) => commIndex(to))),
    7: deltas(wakings),
    8: packed(wakings.map(({ wakes }) => wakes.tid)),
    9: packed(wakings.map(() => 0)),
    10: packed(wakings.map(() => PRIORITY)),
    11: packed(wakings.map(({ wakes }) => commIndex(wakes))),
    12: packed(wakings.map(() => 1)),
    5: [...comms.keys()],
  };
}

export interface BundleOptions {
  compact?: boolean;
  /** More fields of the bundle. */
  header?: Message;
}

export function ftraceBundle(
  cpu: number,
  events: FtraceEvent[],
  { compact = false, header = {} }: BundleOptions = {},
): Buffer {
  const out = new ProtoWriter(80 * events.length + 64).number(1, cpu).fields(header);
  for (const event of events) {
    if (!compact || 'payload' in event) out.nested(2, () => writeEvent(out, event));
  }
  if (compact) out.fields({ 4: compactSched(events) });
  return out.written();
}
