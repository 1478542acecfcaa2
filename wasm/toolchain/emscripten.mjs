/** Finds Emscripten, or installs the pinned one into the cache. */
import path from 'node:path';
import { condaPrefix, findConda } from './conda.mjs';
import { cached, run, SetupError, say, which } from './host.mjs';

const VERSION = '4.0.9';
/** conda-forge pairs this Emscripten with Binaryen 117, which lacks options that it passes. */
const BINARYEN_VERSION = '121';

/** @typedef {{emcmake: string, env: Record<string, string>}} Emscripten */

/** @returns {Promise<Emscripten>} */
async function fromConda() {
  const prefix = await condaPrefix(`emscripten-${VERSION}`, [`emscripten=${VERSION}`]);
  const binaryen = await condaPrefix(`binaryen-${BINARYEN_VERSION}`, [
    `binaryen=${BINARYEN_VERSION}`,
  ]);
  return {
    emcmake: path.join(prefix, 'lib', `emscripten-${VERSION}`, 'emcmake'),
    // The prefix stays off PATH, where its node and python would hide the user's.
    env: { EM_BINARYEN_ROOT: binaryen, EMSDK_PYTHON: path.join(prefix, 'bin', 'python3') },
  };
}

/** @returns {Promise<Emscripten>} */
async function fromEmsdk() {
  const folder = await cached(`emsdk-${VERSION}`, (target) => {
    say(`installing Emscripten ${VERSION} with emsdk into ${target}`);
    const repository = 'https://github.com/emscripten-core/emsdk.git';
    run('git', ['clone', '--quiet', '--depth', '1', '--branch', VERSION, repository, target]);
    for (const step of ['install', 'activate']) run(path.join(target, 'emsdk'), [step, VERSION]);
  });
  return {
    emcmake: path.join(folder, 'upstream', 'emscripten', 'emcmake'),
    env: { EM_CONFIG: path.join(folder, '.emscripten') },
  };
}

/** @returns {Promise<Emscripten>} */
export async function ensureEmscripten() {
  const emcmake = which('emcmake');
  if (emcmake && which('emcc')) return { emcmake, env: {} };
  try {
    return await (findConda() ? fromConda() : fromEmsdk());
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    throw new SetupError(
      `cannot install Emscripten: ${error.message}\nTo put one on PATH by hand:\n` +
        '  git clone https://github.com/emscripten-core/emsdk.git && cd emsdk\n' +
        `  ./emsdk install ${VERSION} && ./emsdk activate ${VERSION} && . ./emsdk_env.sh`,
    );
  }
}
