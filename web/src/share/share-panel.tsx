import type { JSX } from 'preact';
import { CopyField } from '../components/copy-field.tsx';
import { PAGE_DEFAULTS, type Run } from '../state/run.ts';
import type { ViewProps } from '../views/registry.ts';
import { addressOf } from './arrival.ts';
import { fragmentOf, type LinkedRun } from './link.ts';
import { SaveSection } from './save-section.tsx';
import { viewpointOf } from './viewpoint.ts';

function AddressField({ run, file }: { run: Run; file: File }): JSX.Element {
  const address = addressOf(file);
  const isTrace = file === run.file;
  return (
    <label class="field">
      <span class="clip">Address of {file.name}</span>
      <input
        type="text"
        class="mono"
        spellcheck={false}
        placeholder={isTrace ? `/traces/${file.name}` : 'Optional'}
        value={address.value}
        onInput={({ currentTarget: { value } }) => {
          address.value = value;
        }}
      />
    </label>
  );
}

function linked(run: Run): LinkedRun {
  const typed = (file: File): string => addressOf(file).value.trim();
  return {
    address: typed(run.file),
    companions: run.companions.value.map(typed).filter(Boolean),
    options: run.options.value,
    defaults: { ...PAGE_DEFAULTS, ...run.overview.value?.writtenWith },
  };
}

function LinkSection({ workspace, run }: ViewProps): JSX.Element {
  const open = workspace.runs.value;
  const runs = open.map(linked);
  const link =
    location.href.replace(/#.*/, '') + fragmentOf({ runs, ...viewpointOf(workspace, open, run) });
  if (runs.some(({ options }) => options.pids?.length === 0))
    return <p class="muted">No process is ticked, so a link would have nothing to show.</p>;
  return (
    <>
      <p class="muted">
        Nothing is uploaded. Put the {open.length > 1 ? 'files' : 'file'} on a web server yourself,
        and the link adds the tags, range, options and view.
      </p>
      {open.flatMap((each) =>
        [each.file, ...each.companions.value].map((file, index) => (
          <AddressField key={`${each.id}-${index}`} run={each} file={file} />
        )),
      )}
      <p>Link to send{runs.some(({ address }) => !address) && ': fill in the above first.'}</p>
      {runs.every(({ address }) => address) && (
        <div class="share-actions">
          <CopyField text={link} label="Link" what="the link" />
        </div>
      )}
    </>
  );
}

export function SharePanel(props: ViewProps): JSX.Element {
  return (
    <>
      <SaveSection {...props} />
      <h3>Link</h3>
      {location.protocol === 'file:' ? (
        <p class="muted">A link needs tracedrop on a web server. This copy is a file on disk.</p>
      ) : (
        <LinkSection {...props} />
      )}
    </>
  );
}
