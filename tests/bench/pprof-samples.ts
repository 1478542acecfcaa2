/** Walks a pprof's samples. A full decoder would need gigabytes for these profiles. */
import { gunzipSync } from 'node:zlib';
import { item } from '../writers/bytes';

const SAMPLE = 2;
const LOCATION = 1;
const VALUE = 2;
const DELIMITED = 2;

/** Gives each sample's location ids, leaf first, and its last value. */
export function visitSamples(
  gzipped: Uint8Array,
  visit: (locations: number[], value: number) => void,
): void {
  const bytes = gunzipSync(gzipped);
  let at = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = item(bytes, at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  /** Calls `take` at the start of each field `wanted`, with the offset of its end. */
  const fields = (end: number, wanted: number, take: (end: number) => void): void => {
    while (at < end) {
      const tag = varint();
      let start = at;
      const value = varint();
      const delimited = (tag & 7) === DELIMITED;
      const next = delimited ? at + value : at;
      if (delimited) start = at;
      at = start;
      if (tag >> 3 === wanted) take(next);
      at = next;
    }
  };

  const numbers = (start: number, end: number, wanted: number): number[] => {
    const found: number[] = [];
    at = start;
    fields(end, wanted, (packedEnd) => {
      while (at < packedEnd) found.push(varint());
    });
    return found;
  };

  fields(bytes.length, SAMPLE, (end) => {
    const start = at;
    visit(numbers(start, end, LOCATION), numbers(start, end, VALUE).at(-1) ?? 0);
  });
}

export function pprofTotal(gzipped: Uint8Array): number {
  let total = 0;
  visitSamples(gzipped, (_, value) => {
    total += value;
  });
  return total;
}
