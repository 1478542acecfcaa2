import type { ProcessKey, Tag } from '../../../wasm/api/types.ts';

function pidOf(key: ProcessKey): string {
  return key.replace(/#.*/, '');
}

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/**
 * `tags` after each of `added` has replaced that of its process, or removed it if empty. `keys` are
 * those of the trace's processes.
 */
export function withTags(
  tags: readonly Tag[],
  added: readonly Tag[],
  keys: readonly ProcessKey[],
): Tag[] {
  const lifetimes = new Map<string, ProcessKey[]>();
  for (const key of keys) if (key !== pidOf(key)) append(lifetimes, pidOf(key), key);

  // A tag's place holds it, or nothing once it is removed, or what it was split into.
  const places: Tag[][] = [];
  const placesByPid = new Map<string, Tag[][]>();
  const put = (tag: Tag): void => {
    const place = [tag];
    places.push(place);
    append(placesByPid, pidOf(tag.process), place);
  };
  for (const tag of tags) put(tag);
  for (const { process, tag } of added) {
    const pid = pidOf(process);
    // To change one lifetime of a pid that is tagged as a whole, each gets a tag of its own.
    const split = (old: Tag): Tag[] =>
      old.process === pid
        ? (lifetimes.get(pid) ?? []).map((key) => ({ ...old, process: key }))
        : [old];
    const live = placesByPid.get(pid) ?? [];
    for (const place of live) {
      const kept =
        process === pid ? [] : place.flatMap(split).filter((old) => old.process !== process);
      place.splice(0, place.length, ...kept);
    }
    placesByPid.set(
      pid,
      live.filter((place) => place.length > 0),
    );
    if (tag !== '') put({ process, tag });
  }
  return places.flat();
}
