/** Tags in the browser's storage, by trace. The format is described in docs/tags.md. */
import type { Tag } from '../../../wasm/api/types.ts';

const VERSION = 1;
const KEY_PREFIX = 'tracedrop.tags.';
const FINGERPRINT_BYTES = 65536;

/** What storage refused, so that it lasts at least as long as the page. */
const unsaved = new Map<string, Tag[]>();

/** Names a trace by its size and both its ends, so that a renamed copy is the same trace. */
export async function fingerprintOf(file: Blob): Promise<string> {
  const ends = new Blob([file.slice(0, FINGERPRINT_BYTES), file.slice(-FINGERPRINT_BYTES)]);
  let hash = 0x811c9dc5; // FNV-1a: plain HTTP has no crypto.subtle.
  for (const byte of new Uint8Array(await ends.arrayBuffer()))
    hash = Math.imul(hash ^ byte, 0x01000193);
  return `${file.size}-${(hash >>> 0).toString(16)}`;
}

function isTag(value: Partial<Tag> | null): value is Tag {
  return (
    typeof value?.process === 'string' &&
    /^\d+(#\d+)?$/.test(value.process) &&
    typeof value.tag === 'string'
  );
}

export function loadTags(fingerprint: string): Tag[] {
  const held = unsaved.get(fingerprint);
  if (held) return held;
  try {
    const saved = JSON.parse(localStorage.getItem(KEY_PREFIX + fingerprint) ?? 'null');
    return saved?.version === VERSION ? saved.tags.filter(isTag) : [];
  } catch {
    return []; // Storage is forbidden, or holds something else.
  }
}

/** False when storage is full or forbidden. */
export function saveTags(fingerprint: string, tags: Tag[]): boolean {
  try {
    if (tags.length === 0) localStorage.removeItem(KEY_PREFIX + fingerprint);
    else localStorage.setItem(KEY_PREFIX + fingerprint, JSON.stringify({ version: VERSION, tags }));
    unsaved.delete(fingerprint);
    return true;
  } catch {
    unsaved.set(fingerprint, tags);
    return tags.length === 0;
  }
}
