import type { JSX } from 'preact';
import { isSavedPage } from '../share/saved-page.ts';
import type { Workspace } from '../state/workspace.ts';
import { PickButton } from './file-input.tsx';
import { Icon } from './icon.tsx';

const STEPS = [
  [
    'See who used the time',
    'Processes and threads, with each Chrome process labelled by its type.',
  ],
  [
    'Tag the processes',
    'A tag takes the place of a pid, so the same process lines up across two runs.',
  ],
  ['Download a pprof', 'For go tool pprof, -diff_base, or any viewer that reads the format.'],
];

export function Welcome({ workspace }: { workspace: Workspace }): JSX.Element {
  return (
    <div class="welcome">
      <div class="drop-zone">
        <Icon name="logo" />
        <h2>Drop a CPU trace anywhere</h2>
        <p class="muted">
          Windows ETL, plain or in .zip, .gz or .diagsession, with UIforETW’s .txt if you have it.
          <br />
          It is read in this tab. Nothing is uploaded.
        </p>
        <div class="actions">
          <PickButton primary onFiles={(files) => workspace.open(files)}>
            Choose a file
          </PickButton>
          {!isSavedPage() && (
            <button type="button" onClick={() => workspace.openSample()}>
              Open a generated sample
            </button>
          )}
        </div>
      </div>
      <ol class="steps">
        {STEPS.map(([title, text]) => (
          <li key={title}>
            <strong>{title}</strong>
            <span class="muted">{text}</span>
          </li>
        ))}
      </ol>
    </div>
  );
}
