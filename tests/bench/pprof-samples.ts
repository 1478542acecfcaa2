import { gunzipSync } from 'node:zlib';
import { item } from '../writers/bytes';

const SAMPLE = 2;
const VALUE = 2;
const DELIMITED = 2;

/** Adds up each sample's last value. A full decoder would need gigabytes for these profiles. */
export function pprofTotal(gzipped: Uint8Array): number {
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
  /** Calls `visit` at the start of each field `wanted`, with the offset of its end. */
  const fields = (end: number, wanted: number, visit: (end: number) => void): void => {
    while (at < end) {
      const tag = varint();
      let start = at;
      const value = varint();
      const delimited = (tag & 7) === DELIMITED;
      const next = delimited ? at + value : at;
      if (delimited) start = at;
      at = start;
      if (tag >> 3 === wanted) visit(next);
      at = next;
    }
  };

  let total = 0;
  fields(bytes.length, SAMPLE, (sampleEnd) => {
    let last = 0;
    fields(sampleEnd, VALUE, (valuesEnd) => {
      while (at < valuesEnd) last = varint();
    });
    total += last;
  });
  return total;
}
