/** A symbol store on a web server. */
import { HttpError, type HttpOptions, type HttpSource, httpSource } from '../api/http-source.ts';
import type { StoreLayout, StorePath } from '../api/module-costs.ts';
import { readRange, type Source } from '../api/source.ts';
import type { Progress } from '../api/trace.ts';
import type { Found, Store } from './search.ts';
import { isAddress } from './symbol-path.ts';

/** At a symstore's root, it says that files lie under their first two letters. */
export const TWO_TIER_MARK = 'index2.txt';

/** Cloud buckets that may not be listed answer 403 for what they lack. */
const ABSENT = [403, 404, 410];

/** Whether an address names one symbol file, not a store. */
export function isFileAddress(address: string): boolean {
  return /\.(pdb|pd_|sym|debug|dbg|so|gz|zip)$/i.test(new URL(address).pathname);
}

/** Why `address` cannot name a store, or `null`. */
export function addressProblem(address: string): string | null {
  if (!isAddress(address) || !URL.canParse(address)) {
    return 'is not an address that starts with http:// or https://';
  }
  const { username, password } = new URL(address);
  return username || password ? 'holds a user name or password, which is not supported' : null;
}

/** Without the query, which may hold a token. */
export function shownAddress(address: string): string {
  const { origin, pathname } = new URL(address);
  return origin + pathname;
}

/** The root's query stays, so that a signed address works. */
export function addressIn(root: string, path: string): string {
  const url = new URL(root);
  const escaped = path.split('/').map(encodeURIComponent).join('/');
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/${escaped}`;
  url.hash = '';
  return url.href;
}

async function openIfThere(address: string, options: HttpOptions): Promise<HttpSource | null> {
  try {
    return await httpSource(address, options);
  } catch (error) {
    if (error instanceof HttpError && ABSENT.includes(error.status ?? 0)) return null;
    throw error;
  }
}

async function isTwoTier(root: string, options: HttpOptions): Promise<boolean> {
  try {
    const mark = await openIfThere(addressIn(root, TWO_TIER_MARK), options);
    // Some hosts answer every address with a page.
    return !!mark && !new TextDecoder().decode(await readRange(mark, 0, 64)).includes('<');
  } catch (error) {
    // Only a host that does not answer at all is beyond hope.
    if (error instanceof HttpError && (error.status !== null || error.isOpaque)) return false;
    throw error;
  }
}

/** `prepare` turns a file on the server into one that is quick to read here and there. */
export function httpStore(
  root: string,
  options: HttpOptions,
  prepare: (remote: HttpSource, path: StorePath) => Promise<Found>,
): Store {
  let twoTier: Promise<boolean> | undefined;
  return {
    name: shownAddress(root),
    async select(paths): Promise<StorePath[]> {
      const layouts: StoreLayout[] = ['breakpad', 'debuginfod', 'gdb'];
      if (paths.some(({ layout }) => layout === 'symstore')) {
        twoTier ??= isTwoTier(root, options);
        layouts.push((await twoTier) ? 'twoTier' : 'symstore');
      }
      return paths.filter(({ layout }) => layouts.includes(layout));
    },
    async open(path): Promise<Found | null> {
      const name = fileNameOf(path);
      const remote = await openIfThere(addressIn(root, path.path), { ...options, name });
      return remote && prepare(remote, path);
    },
  };
}

export function fileNameOf({ path }: StorePath): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Below this, one download beats several ranges. */
const SMALL_FILE = 2 << 20;

/** Whether only the needed parts of a file should be fetched. The other kinds are read to their end. */
export function isReadByRanges({ name, size, hasRanges }: HttpSource): boolean {
  return hasRanges && (size ?? 0) > SMALL_FILE && !/\.(sym|pd_|gz|zip)$/i.test(name);
}

/** The whole file, with progress. */
export async function* downloadAll(
  remote: Source & { statedSize?: number | null },
  onProgress?: (progress: Progress) => void,
): AsyncIterable<Uint8Array> {
  const total = remote.size ?? remote.statedSize ?? null;
  let done = 0;
  for await (const piece of remote.stream(0, Infinity)) {
    done += piece.length;
    onProgress?.({ name: remote.name, done, total: total && total >= done ? total : null });
    yield piece;
  }
}
