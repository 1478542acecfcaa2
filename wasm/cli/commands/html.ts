import { existsSync } from 'node:fs';
import path from 'node:path';
import { baseName } from '../../api/base-name.ts';
import { type SavedContents, type SavedProfile, savedPageOf } from '../../api/saved-page.ts';
import type { Trace } from '../../api/trace.ts';
import { compareSides, findSides, reportComparison } from '../compare.ts';
import { printWarnings, readTrace } from '../input.ts';
import { noteOmissions } from '../omissions.ts';
import { checkOutput, isStandardOutput, writeOutput } from '../output.ts';
import { type Command, type Request, usageError } from '../request.ts';
import { readViewer } from '../site.ts';
import { loadSymbols } from '../symbols.ts';

/** As on the page, frames without symbols are named, since flame graphs leave bare addresses out. */
function savedProfile(trace: Trace, { files, options }: Request): SavedProfile {
  const file = files.find((each) => !/\.txt$/i.test(each)) ?? '-';
  return {
    name: `${file === '-' ? 'trace' : baseName(path.basename(file))}.pb.gz`,
    pprof: Buffer.from(trace.pprof({ unknownFrames: 'module', ...options })).toString('base64'),
  };
}

async function contentsOfRun(request: Request): Promise<SavedContents> {
  const trace = await readTrace(request);
  await loadSymbols(trace, request);
  noteOmissions(trace, request.options, printWarnings(trace, request.options));
  return { view: 'flame', settings: {}, profiles: [savedProfile(trace, request)] };
}

/** Also prints the comparison and applies its gate, so that CI reads the traces only once. */
async function contentsOfComparison(request: Request): Promise<SavedContents> {
  const runs = await findSides(request);
  const profiles: SavedProfile[] = [];
  const compared = await compareSides(request, runs, (trace, ofRun) => {
    profiles.push(savedProfile(trace, ofRun));
  });
  await reportComparison(request, compared);
  const asked = { ...compared.options, withProvenance: true };
  const { provenance } = compared.comparison.facts(asked);
  const { unit, groupBy, measure, leaveOut } = compared.options;
  const places = (['before', 'after'] as const).flatMap((side, at) =>
    (runs[at] ?? []).map((_, run) => ({ side, isLeftOut: leaveOut?.[side]?.includes(run) })),
  );
  const chosen = Object.entries({ unit, groupBy, measure });
  return {
    view: 'compare',
    settings: Object.fromEntries(chosen.flatMap(([name, value]) => (value ? [[name, value]] : []))),
    profiles: profiles.map((profile, at) => ({
      ...profile,
      provenance: provenance?.[at],
      ...(places.length > 2 && places[at]),
    })),
  };
}

export const html: Command = {
  name: 'html',
  placeholder: 'FILE',
  help: 'Write the saved page: one HTML file with the viewer and the profile, or with --base the comparison.',
  takesComparison: true,
  async run(request): Promise<void> {
    const { argument: file, files, compare } = request;
    if (!file) throw usageError('--html needs a file name.');
    if (files.length === 0) throw usageError(`Name a trace to read. --html would write ${file}.`);
    if (request.outputFileName !== 'profile.pb.gz')
      throw usageError('--html names its own file and writes no profile, so -o has no use.');
    if (compare && isStandardOutput(file))
      throw usageError('--base prints its table to standard output, so --html needs a file.');
    const inputs = [...files, ...(compare?.baseFiles ?? [])];
    checkOutput(
      file,
      inputs.filter((name) => name === '-' || existsSync(name)),
    );
    const viewer = readViewer();
    const contents = compare ? await contentsOfComparison(request) : await contentsOfRun(request);
    await writeOutput(file, [new Uint8Array(await savedPageOf(viewer, contents).arrayBuffer())]);
  },
};
