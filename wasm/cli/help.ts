import { FLAGS, type Flag } from './flags.ts';

const INDENT = '      ';
const LINE = /\S.{0,73}(?=\s|$)/g;

function describe({
  flag,
  shortFlag,
  placeholder,
  help,
  repeatable,
  default: value,
}: Flag): string {
  const names = [shortFlag && `-${shortFlag},`, `--${flag}`, placeholder].filter(Boolean).join(' ');
  const notes = [help, repeatable && 'Repeatable.', value && `Default: ${value}`].filter(Boolean);
  const lines = notes.join(' ').match(LINE) ?? [];
  return `  ${names}\n${lines.map((line) => `${INDENT}${line}\n`).join('')}`;
}

export function helpText(): string {
  return `Usage: tracedrop [flags] TRACE [NOTES.txt]

Turns a CPU trace into a pprof profile. TRACE may be compressed or in an archive;
- is standard input. NOTES.txt is the file that UIforETW saves beside a trace.

Flags, in camelCase or kebab-case, as --flag value or --flag=value:
${FLAGS.map(describe).join('')}
Exit status: 0 done, perhaps with warnings; 1 the input cannot be read or there
is nothing to export; 2 wrong usage.

Example:
  tracedrop --tag-pid 8328:GPU --tag-pid 9120:Meet -o before.pb.gz before.etl
  tracedrop --base before.etl --base-tag-pid 9120:Meet --tag-pid 7344:Meet after.etl
`;
}
