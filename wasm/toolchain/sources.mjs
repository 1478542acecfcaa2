/** Fetches the third-party C sources, each pinned by checksum, into the cache. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { cache, cached, inScratchFolder, remove, run, SetupError, say, which } from './host.mjs';

/**
 * @typedef {object} Library
 * @property {string} name
 * @property {string} version
 * @property {{package: string, file: string, sha256: string}} debian Debian 12's original tarball.
 * @property {{url: string, sha256: string}} upstream Where Debian repacks, the checksums differ.
 */

/** @type {Library[]} */
export const LIBRARIES = [
  {
    name: 'zlib',
    version: '1.2.13',
    debian: {
      package: 'zlib',
      file: 'zlib_1.2.13.dfsg.orig.tar.bz2',
      sha256: '71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1',
    },
    upstream: {
      url: 'https://github.com/madler/zlib/releases/download/v1.2.13/zlib-1.2.13.tar.gz',
      sha256: 'b3a24de97a8fdbc835b9833169501030b8977031bcb54b3b3ac13740f846ab30',
    },
  },
  {
    name: 'nanopb',
    version: '0.4.7',
    debian: {
      package: 'nanopb',
      file: 'nanopb_0.4.7.orig.tar.gz',
      sha256: 'e1d89b166367a3c42d42311bdc2ed57ff78f86aede9a66828516e45490d48c81',
    },
    // Debian's copy of the release, since that is the file whose checksum is known.
    upstream: {
      url: 'https://deb.debian.org/debian/pool/main/n/nanopb/nanopb_0.4.7.orig.tar.gz',
      sha256: 'e1d89b166367a3c42d42311bdc2ed57ff78f86aede9a66828516e45490d48c81',
    },
  },
  {
    name: 'zstd',
    version: '1.5.4',
    debian: {
      package: 'libzstd',
      file: 'libzstd_1.5.4+dfsg2.orig.tar.xz',
      sha256: '8cf4bbb65e77ec348d052c8d6230eba66d435bddf64c8b5be2fcb16880c19953',
    },
    upstream: {
      url: 'https://github.com/facebook/zstd/releases/download/v1.5.4/zstd-1.5.4.tar.gz',
      sha256: '0f470992aedad543126d06efab344dc5f3e171893810455787d38347343a4424',
    },
  },
  {
    name: 'jsmn',
    version: '1.1.0',
    debian: {
      package: 'jsmn',
      file: 'jsmn_1.1.0.orig.tar.gz',
      sha256: '5f0913a10657fe7ec8d5794ccf00a01000e3e1f2f1e1f143c34a0f7b47edcb38',
    },
    upstream: {
      url: 'https://github.com/zserge/jsmn/archive/refs/tags/v1.1.0.tar.gz',
      sha256: '5f0913a10657fe7ec8d5794ccf00a01000e3e1f2f1e1f143c34a0f7b47edcb38',
    },
  },
];

const DEBIAN_KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** @returns {string} the Debian mirror that this machine uses */
function debianMirror() {
  const lists = ['/etc/apt/sources.list.d/debian.sources', '/etc/apt/sources.list']
    .filter((file) => fs.existsSync(file))
    .map((file) => fs.readFileSync(file, 'utf8'));
  const line = /^(?:URIs:|deb)\s+(https?:\S+\/debian)\/?\s/m.exec(lists.join('\n'));
  return line?.[1] ?? 'http://deb.debian.org/debian';
}

/**
 * Gives apt a state of its own, so that fetching sources needs no root and changes no setting.
 * @param {string} folder @returns {string[]} apt-get's options
 */
function privateApt(folder) {
  const list = path.join(folder, 'sources.list');
  const settings = {
    'Dir::Etc::sourcelist': list,
    'Dir::Etc::sourceparts': path.join(folder, 'parts'),
    'Dir::State::lists': path.join(folder, 'lists'),
    'Dir::Cache': path.join(folder, 'cache'),
  };
  const options = Object.entries(settings).flatMap(([key, value]) => ['-o', `${key}=${value}`]);
  if (!fs.existsSync(list)) {
    for (const part of ['parts', 'lists/partial', 'cache']) {
      fs.mkdirSync(path.join(folder, part), { recursive: true });
    }
    fs.writeFileSync(
      list,
      `deb-src [signed-by=${DEBIAN_KEYRING}] ${debianMirror()} bookworm main\n`,
    );
    run('apt-get', [...options, 'update'], { quiet: true });
  }
  return options;
}

/** @param {string} file @param {string} sha256 @returns {string} the file */
function verified(file, sha256) {
  const actual = createHash('sha256').update(fs.readFileSync(file)).digest('hex');
  if (actual === sha256) return file;
  throw new SetupError(`${path.basename(file)} has the SHA-256 ${actual}, not ${sha256}`);
}

/** @param {Library} library @param {string} scratch @returns {string} the tarball */
function fromDebian({ debian }, scratch) {
  const args = [...privateApt(scratch), 'source', '--download-only', '--tar-only', debian.package];
  run('apt-get', args, { cwd: scratch, quiet: true });
  return verified(path.join(scratch, debian.file), debian.sha256);
}

/** @param {Library} library @returns {string} where the user may put the tarball */
function downloadedByHand({ upstream, name }) {
  return path.join(cache, `${name}-${upstream.sha256.slice(0, 8)}.tar.gz`);
}

/** @param {Library} library @param {string} scratch @returns {string} the tarball */
function fromUpstream({ name, upstream }, scratch) {
  const file = path.join(scratch, `${name}.tar.gz`);
  // Unlike Node's fetch, curl honours the proxy settings.
  run('curl', ['-fsSL', '--retry', '2', '-o', file, upstream.url], { quiet: true });
  return verified(file, upstream.sha256);
}

/** @param {Library} library @param {string} scratch @returns {string} the tarball */
function download(library, scratch) {
  const byHand = downloadedByHand(library);
  if (fs.existsSync(byHand)) return verified(byHand, library.upstream.sha256);
  const hasApt = which('apt-get') && fs.existsSync(DEBIAN_KEYRING);
  const failures = [];
  for (const way of hasApt ? [fromDebian, fromUpstream] : [fromUpstream]) {
    try {
      return way(library, scratch);
    } catch (error) {
      failures.push(error instanceof Error ? error.message : error);
    }
  }
  throw new SetupError(
    `cannot fetch ${library.name} ${library.version}.\n${failures.join('\n')}\n` +
      `To supply it by hand:\n  curl -fL -o '${byHand}' ${library.upstream.url}`,
  );
}

/** @returns {Promise<Record<string, string>>} each library's folder, by name */
export function ensureSources() {
  return inScratchFolder(async (scratch) => {
    /** @type {Record<string, string>} */
    const folders = {};
    for (const library of LIBRARIES) {
      folders[library.name] = await cached(`${library.name}-${library.version}`, (folder) => {
        say(`fetching ${library.name} ${library.version}`);
        const tarball = download(library, scratch);
        const unpacked = `${folder}.unpacked`;
        remove(unpacked);
        fs.mkdirSync(unpacked);
        // CMake unpacks every kind of tarball, where tar needs bzip2 and xz to be installed.
        run('cmake', ['-E', 'tar', 'xf', tarball], { cwd: unpacked, quiet: true });
        fs.renameSync(path.join(unpacked, fs.readdirSync(unpacked)[0] ?? ''), folder);
        remove(unpacked);
      });
    }
    return folders;
  });
}
