/** Builds the library natively and as WebAssembly, then the program and the page around it. */
import fs from 'node:fs';
import path from 'node:path';
import { ensureEmscripten } from './emscripten.mjs';
import { jobs, remove, root, run, runPackage } from './host.mjs';
import { ensureSources } from './sources.mjs';
import {
  ensureBuildTools,
  ensurePackages,
  FUZZ_TOOLS,
  findProtobufPython,
  NATIVE_TOOLS,
  requireTools,
} from './tools.mjs';

export const NATIVE_FOLDER = path.join(root, 'build', 'native');
const RELEASE_FOLDER = path.join(root, 'build', 'release');
const WASM_FOLDER = path.join(root, 'build', 'wasm');

/**
 * Runs CMake's configure step, unless the folder was configured by the same command.
 * @param {string} folder @param {string[]} command @param {Record<string, string>} env
 * @param {string[]} [options] Settings that can change without starting afresh.
 * @returns {Promise<void>}
 */
async function configure(folder, command, env, options = []) {
  const sources = Object.entries(await ensureSources());
  const [program = '', ...args] = [
    ...command,
    ...['-S', root, '-B', folder, '-G', 'Ninja', `-DTD_PYTHON=${findProtobufPython()}`],
    ...sources.map(([name, source]) => `-DTD_${name.toUpperCase()}_DIR=${source}`),
  ];
  const stamp = path.join(folder, 'configured-by.txt');
  const toolchain = `${JSON.stringify([program, args, process.env.CC, process.env.CXX])}\n`;
  const previous = fs.existsSync(stamp) ? fs.readFileSync(stamp, 'utf8') : '';
  if (previous === toolchain + options) return;
  // CMake cannot change the compiler of a folder.
  if (!previous.startsWith(toolchain)) remove(folder);
  run(program, [...args, ...options], { env, quiet: true });
  fs.writeFileSync(stamp, toolchain + options);
}

/** @param {string} folder @param {string[]} targets @param {Record<string, string>} env @returns {void} */
function compile(folder, targets, env) {
  const only = targets.length ? ['--target', ...targets] : [];
  run('cmake', ['--build', folder, '--parallel', String(jobs), ...only, '--', '-k', '0'], { env });
}

/** @param {string[]} [targets] @returns {Promise<void>} */
export async function buildNative(targets = []) {
  await ensureBuildTools();
  requireTools(NATIVE_TOOLS);
  await configure(NATIVE_FOLDER, ['cmake'], {});
  compile(NATIVE_FOLDER, targets, {});
}

/** @param {'search' | 'coverage'} purpose @returns {Promise<string>} the program */
export async function buildFuzzer(purpose) {
  await ensureBuildTools();
  requireTools(FUZZ_TOOLS);
  const folder = path.join(root, 'build', `fuzz-${purpose}`);
  const compilers = ['-DCMAKE_C_COMPILER=clang', '-DCMAKE_CXX_COMPILER=clang++'];
  await configure(folder, ['cmake', ...compilers, `-DTD_FUZZ=${purpose}`], {});
  compile(folder, ['fuzzer'], {});
  return path.join(folder, 'fuzzer');
}

/** @param {string[]} args for `cmake --install` @returns {Promise<void>} */
export async function installLibrary(args) {
  await ensureBuildTools();
  requireTools(NATIVE_TOOLS);
  // Another compiler's new warning is no reason to refuse a user the library.
  await configure(RELEASE_FOLDER, ['cmake'], {}, ['-DTD_SANITIZE=OFF', '-DTD_WERROR=OFF']);
  compile(RELEASE_FOLDER, ['shared'], {});
  run('cmake', ['--install', RELEASE_FOLDER, ...args], { cwd: process.env.INIT_CWD });
}

/** @returns {Promise<void>} */
export async function buildModule() {
  await ensureBuildTools();
  const { emcmake, env } = await ensureEmscripten();
  const quick = `-DTD_QUICK=${process.env.TRACEDROP_QUICK ? 'ON' : 'OFF'}`;
  await configure(WASM_FOLDER, [emcmake, 'cmake'], env, [quick]);
  compile(WASM_FOLDER, [], env);
}

/** Bundles the `tracedrop` program, and puts the module beside it. @returns {void} */
export function buildProgram() {
  ensurePackages();
  runPackage('vite', ['build', '--config', 'wasm/cli/vite.config.ts']);
  const dist = path.join(root, 'dist');
  fs.chmodSync(path.join(dist, 'tracedrop.js'), 0o755);
  for (const file of ['tracedrop.wasm', 'notices.txt']) {
    fs.copyFileSync(path.join(WASM_FOLDER, file), path.join(dist, file));
  }
}

/** Bundles the JavaScript API, and writes its types. @returns {void} */
export function buildApi() {
  ensurePackages();
  runPackage('vite', ['build', '--config', 'wasm/api/vite.config.ts']);
  remove(path.join(root, 'dist', 'types'));
  runPackage('tsc', ['--project', 'wasm/api/tsconfig.types.json']);
}

/** @returns {void} */
export function buildPage() {
  ensurePackages();
  runPackage('vite', ['build', '--config', 'web/vite.config.ts']);
}
