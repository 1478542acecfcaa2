import { computed, signal } from '@preact/signals';
import { baseName } from '../../../wasm/api/base-name.ts';
import { commandLineFor, type Shell } from '../../../wasm/api/command-line.ts';
import { perRun } from './per-run.ts';
import { symbolsOf } from './symbols.ts';

/** The shell that commands are quoted for. */
export const shell = signal<Shell>(navigator.userAgent.includes('Windows') ? 'windows' : 'posix');

/** Where a run's pprof goes, and the command that writes the same file. */
export const exportOf = perRun((run) => {
  const defaultName = `${baseName(run.file.name)}.pb.gz`;
  const typedName = signal('');
  // A pprof that was opened must not be written over by the command.
  const fallback = defaultName === run.file.name ? `tagged-${defaultName}` : defaultName;
  const fileName = computed(() => typedName.value.trim() || fallback);
  const nothingTicked = computed(() => run.options.value.pids?.length === 0);
  const command = computed(() => {
    const inputs = [run.file, ...run.companions.value].map((file) => file.name);
    return nothingTicked.value
      ? null
      : commandLineFor(
          run.options.value,
          inputs,
          shell.value,
          fileName.value,
          run.overview.value?.writtenWith,
          symbolsOf(run).flags.value,
        );
  });
  return { typedName, fileName, nothingTicked, command };
});
