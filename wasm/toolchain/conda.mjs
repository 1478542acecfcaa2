/** Installs conda-forge packages into the cache, each set in a prefix of its own. */
import { cached, run, SetupError, say, which } from './host.mjs';

/** @returns {string | undefined} */
export function findConda() {
  return which('micromamba') ?? which('mamba') ?? which('conda');
}

/** @param {string} name @param {string[]} packages @returns {Promise<string>} the prefix */
export function condaPrefix(name, packages) {
  return cached(name, (prefix) => {
    const conda = findConda();
    if (!conda) throw new SetupError(`${name} needs micromamba or conda`);
    say(`installing ${packages.join(', ')} from conda-forge into ${prefix}`);
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    run(conda, ['create', '--yes', '--prefix', prefix, ...channel, ...packages], { quiet: true });
  });
}
