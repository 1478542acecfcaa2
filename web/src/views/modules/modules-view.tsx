import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ModuleRow } from '../../../../wasm/api/types.ts';
import { CopyButton } from '../../components/copy-button.tsx';
import { Grid } from '../../components/grid.tsx';
import type { Column } from '../../components/grid-columns.tsx';
import { SearchBox } from '../../components/search-box.tsx';
import { matcherFor, type Sort, sortedBy } from '../../components/sorting.ts';
import { counted, formatBytes, UNKNOWN } from '../../format.ts';
import { perRun } from '../../state/per-run.ts';
import { useQuery } from '../../state/use-query.ts';
import type { ViewProps } from '../registry.ts';

type Row = ModuleRow & { key: string };

const stateOf = perRun(() => ({
  search: signal(''),
  sort: signal<Sort | null>(null),
  usedOnly: signal(false),
}));

function text(value: string | null, style = ''): JSX.Element {
  return (
    <span class={`clip ${value ? style : 'muted'}`} title={value ?? undefined}>
      {value || UNKNOWN}
    </span>
  );
}

/** In hexadecimal, as symbol stores have it: reproducible builds put a hash here, not a date. */
function timestampOf({ timestamp }: ModuleRow): string | null {
  return timestamp ? timestamp.toString(16).padStart(8, '0') : null;
}

/** Each id is the field that the column sorts by. */
const COLUMNS: readonly (Column<Row> & { id: keyof ModuleRow })[] = [
  { id: 'name', title: 'Module', width: 200, grow: 1, cell: (row) => text(row.name) },
  {
    id: 'used',
    title: 'In stacks',
    width: 84,
    numeric: true,
    cell: (row) => text(row.used ? 'Yes' : null),
  },
  { id: 'buildId', title: 'Build id', width: 316, cell: (row) => text(row.buildId, 'mono') },
  {
    id: 'debugName',
    title: 'PDB',
    width: 160,
    grow: 1,
    expendable: 2,
    cell: (row) => text(row.debugName),
  },
  {
    id: 'timestamp',
    title: 'Timestamp',
    width: 96,
    expendable: 1,
    cell: (row) => text(timestampOf(row), 'mono'),
  },
  {
    id: 'size',
    title: 'Size',
    width: 84,
    numeric: true,
    expendable: 3,
    cell: (row) => text(row.size ? formatBytes(row.size) : null),
  },
  { id: 'path', title: 'Path', width: 240, grow: 3, cell: (row) => text(row.path, 'muted') },
];

function arrange(
  modules: readonly ModuleRow[],
  search: string,
  usedOnly: boolean,
  sort: Sort | null,
): Row[] {
  const matches = matcherFor(search) ?? ((): boolean => true);
  const rows = modules
    .filter(
      (module) =>
        (module.used || !usedOnly) && matches(module.path, module.buildId, module.debugName),
    )
    .map((module) => ({ ...module, key: `${module.id}` }));
  const field = COLUMNS.find(({ id }) => id === sort?.by)?.id ?? 'used';
  const read = (row: Row): string | number | null =>
    field === 'used' ? Number(row.used) : row[field];
  return sortedBy(
    sortedBy(rows, (row) => row.name, false),
    read,
    sort?.descending ?? true,
  );
}

export function ModulesView({ run }: ViewProps): JSX.Element {
  const { search, sort, usedOnly } = stateOf(run);
  const { answer, error } = useQuery(run, 'modules', {});
  const rows = useMemo(
    () => arrange(answer?.modules ?? [], search.value, usedOnly.value, sort.value),
    [answer, search.value, usedOnly.value, sort.value],
  );
  const list = useMemo(
    () => rows.map((row) => [row.name, row.buildId, row.path].join('\t')).join('\n'),
    [rows],
  );
  const nothing = answer?.modules.length ? 'No module matches.' : 'This trace names no module.';
  return (
    <>
      <div class="toolbar">
        <SearchBox text={search} label="Search modules, build ids, paths" />
        <label class="check">
          <input
            type="checkbox"
            checked={usedOnly.value}
            onChange={(event) => {
              usedOnly.value = event.currentTarget.checked;
            }}
          />
          Only those in stacks
        </label>
        <span class="muted" role="status">
          {answer && counted(rows.length, 'module')}
        </span>
        <CopyButton text={list} what="names, build ids and paths" />
      </div>
      <Grid
        label="Modules"
        rows={rows}
        columns={COLUMNS}
        sort={sort}
        resetKey={JSON.stringify([search.value, sort.value, usedOnly.value])}
        empty={error ?? (answer ? nothing : 'Listing modules…')}
      />
    </>
  );
}
