/** Writes the `tracedrop` command that gives the same file as a set of options. */
import { OPTIONS, type OptionSpec, optionTexts } from './options.ts';
import type { Options } from './types.ts';

/** `windows` is cmd.exe. */
export type Shell = 'posix' | 'windows' | 'powershell';

const QUOTE: Record<Shell, (word: string) => string> = {
  posix: (word) => (/^[\w+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`),

  windows(word) {
    if (/^[\w+./:@\\-]+$/.test(word)) return word;
    // A doubled quote keeps cmd.exe inside the quotes; backslashes before a quote are doubled for
    // the C runtime. Nothing hides % or ! within quotes, so each steps outside, behind a caret.
    const parts = word.split(/([%!])/).map((part, i) => {
      if (i % 2) return `^${part}`;
      return part && `"${part.replace(/(\\+)(?="|$)/g, '$1$1').replaceAll('"', '""')}"`;
    });
    // A line break would end the command, and cannot be escaped.
    return parts.join('').replace(/[\r\n]/g, ' ') || '""';
  },

  // PowerShell takes typographic single quotes for quotes too.
  powershell: (word) =>
    /^(--?[a-z][a-z-]*|[a-z_][\w./\\-]*|\d+)$/i.test(word)
      ? word
      : `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`,
};

function wordsFor(spec: OptionSpec, text: string): string[] {
  if (spec.type === 'switch')
    return [`--${text === 'true' ? spec.flag : (spec.offFlag ?? `${spec.flag}=false`)}`];
  if (text.startsWith('-')) return [`--${spec.flag}=${text}`];
  return [spec.shortFlag ? `-${spec.shortFlag}` : `--${spec.flag}`, text];
}

/** The program's arguments, unquoted. `writtenWith` is the overview's, when the input is a pprof. */
export function argumentsFor(
  options: Options,
  fileNames: readonly string[],
  outputFileName?: string,
  writtenWith?: Options,
  symbols: readonly string[] = [],
): string[] {
  const asPath = (name: string): string => (name.startsWith('-') ? `./${name}` : name);
  return [
    ...(outputFileName ? ['-o', asPath(outputFileName)] : []),
    ...OPTIONS.flatMap((spec) =>
      optionTexts(options, spec, writtenWith).flatMap((t) => wordsFor(spec, t)),
    ),
    ...symbols.flatMap((place) => ['--symbols', asPath(place)]),
    ...fileNames.map(asPath),
  ];
}

/** Any command, quoted. */
export function quoted(words: readonly string[], shell: Shell): string {
  return words.map(QUOTE[shell]).join(' ');
}

export function commandLineFor(
  options: Options,
  fileNames: readonly string[],
  shell: Shell = 'posix',
  outputFileName?: string,
  writtenWith?: Options,
  symbols: readonly string[] = [],
): string {
  const words = argumentsFor(options, fileNames, outputFileName, writtenWith, symbols);
  return quoted(['tracedrop', ...words], shell);
}
