import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { quoted } from '../../../../wasm/api/command-line.ts';
import type { ComparedFacts } from '../../../../wasm/api/comparison-types.ts';
import { saveFile } from '../../browser.ts';
import { CopyButton } from '../../components/copy-button.tsx';
import { Icon } from '../../components/icon.tsx';
import { formatDuration } from '../../format.ts';
import type { Comparer } from '../../state/comparer.ts';
import { exportOf, shell } from '../../state/export.ts';
import type { Run } from '../../state/run.ts';

interface DownloadsProps {
  comparer: Comparer;
  facts: ComparedFacts;
}

/** Recordings that are meant to be as long as each other differ by about this much. */
const SAME_LENGTH = 0.01;

function fileNamesOf({ before, after }: Comparer): [string, string] {
  const first = exportOf(before).fileName.value;
  const second = exportOf(after).fileName.value;
  return first === second ? [`before-${first}`, `after-${second}`] : [first, second];
}

function Download({ run, side, name }: { run: Run; side: string; name: string }): JSX.Element {
  const [busy, setBusy] = useState(false);
  const download = async (): Promise<void> => {
    if (busy) return;
    setBusy(true);
    await run.pprof().then(
      (profile) => saveFile(name, profile),
      (error: unknown) => run.report(error),
    );
    setBusy(false);
  };
  return (
    <button type="button" class="primary" title={name} aria-busy={busy} onClick={download}>
      <Icon name="download" />
      {busy ? 'Exporting…' : `Download ${side}`}
    </button>
  );
}

function LengthNote({
  comparer,
  facts: { beforeNs, afterNs },
}: DownloadsProps): JSX.Element | null {
  if (!beforeNs || !afterNs || Math.abs(afterNs / beforeNs - 1) <= SAME_LENGTH) return null;
  const longer = beforeNs > afterNs ? comparer.before : comparer.after;
  const shortest = Math.min(beforeNs, afterNs);
  const hasTimes = !longer.overview.value?.writtenWith;
  const trim = (): void =>
    longer.setOptions({ timeEnd: ((longer.overview.peek()?.range.startNs ?? 0) + shortest) / 1e9 });
  return (
    <p class="length-note">
      <span>
        pprof compares totals, and these runs last {formatDuration(beforeNs)} and{' '}
        {formatDuration(afterNs)}: it will show steady work as{' '}
        {Math.round(Math.abs(afterNs / beforeNs - 1) * 100)}% {afterNs > beforeNs ? 'more' : 'less'}
        . Its -normalize hides real changes too.
      </span>
      {hasTimes && (
        <button type="button" onClick={trim}>
          Trim the longer to {formatDuration(shortest)}
        </button>
      )}
    </p>
  );
}

/** Both pprofs, and the command that compares them. */
export function Downloads(props: DownloadsProps): JSX.Element {
  const { before, after } = props.comparer;
  const names = fileNamesOf(props.comparer);
  const paths = names.map((name) => (name.startsWith('-') ? `./${name}` : name));
  const command = quoted(
    ['go', 'tool', 'pprof', '-http', 'localhost:0', '-diff_base', ...paths],
    shell.value,
  );
  const isMixed = !before.options.value.threadTime !== !after.options.value.threadTime;
  return (
    <section class="export-bar compare-downloads" aria-label="Export both">
      <LengthNote {...props} />
      {isMixed && (
        <p class="length-note">
          Only one run exports thread time, so pprof will compare CPU time at most.
        </p>
      )}
      {(before.includesIds.value || after.includesIds.value) && (
        <p class="length-note">
          The pprofs have ids in their frames, which keep the two runs apart.
        </p>
      )}
      <div class="command">
        <input
          type="text"
          class="mono"
          readOnly
          aria-label="Command that compares the two files"
          value={command}
          onFocus={(event) => event.currentTarget.select()}
        />
        <CopyButton text={command} what="the diff command" />
      </div>
      <Download run={before} side="before" name={names[0]} />
      <Download run={after} side="after" name={names[1]} />
    </section>
  );
}
