import { type ChromeRun, chromeRun } from '../../tests/writers/chrome-run.ts';

/** A short generated Chrome run, for tests that need no particular one. */
export const RUN = chromeRun({ seconds: 1 });

export function titleOf(role: string, run: ChromeRun = RUN) {
  const { name, pid } = run.process(role);
  return `${name} ${pid}`;
}
