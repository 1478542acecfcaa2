const HASH_BITS = 13;
export const SHORTEST_MATCH = 3;

/** Greedy LZ77 search. It tries the last place with the same 8 bytes, then the last with the same 3. */
export class MatchFinder {
  /** How far back the last match lies. */
  distance = 0;
  private readonly view: DataView;
  private readonly places = new Int32Array(2 << HASH_BITS).fill(-1);

  constructor(source: Uint8Array) {
    this.view = new DataView(source.buffer, source.byteOffset, source.length);
  }

  /** The length of a match at `at` that starts at or after `lowest` and stops by `end`; 0 for none. */
  find(at: number, lowest: number, end: number): number {
    const { view, places } = this;
    if (at + 8 > view.byteLength) return 0;
    const head = view.getInt32(at, true);
    const longSlot =
      Math.imul(Math.imul(head, 0x85ebca6b) ^ view.getInt32(at + 4, true), 0x9e3779b1) >>>
      (32 - HASH_BITS);
    const shortSlot = (1 << HASH_BITS) + (Math.imul(head << 8, 0x9e3779b1) >>> (32 - HASH_BITS));
    const longPlace = places[longSlot] ?? -1;
    const shortPlace = places[shortSlot] ?? -1;
    places[longSlot] = at;
    places[shortSlot] = at;
    return this.measure(longPlace, at, lowest, end) || this.measure(shortPlace, at, lowest, end);
  }

  private measure(from: number, at: number, lowest: number, end: number): number {
    if (from < 0 || from < lowest) return 0;
    const { view } = this;
    const most = end - at;
    let length = 0;
    while (
      length + 4 <= most &&
      view.getInt32(from + length, true) === view.getInt32(at + length, true)
    )
      length += 4;
    while (length < most && view.getUint8(from + length) === view.getUint8(at + length)) length++;
    this.distance = at - from;
    return length < SHORTEST_MATCH ? 0 : length;
  }
}
