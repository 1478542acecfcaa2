/** The comparison's table of changes, as a tree of processes, threads and functions. */
import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type {
  ComparedRow,
  TableFormat,
  TableOptions,
} from '../../../../wasm/api/comparison-types.ts';
import { copyText } from '../../base/browser.ts';
import { counted, formatCount, UNKNOWN } from '../../base/format.ts';
import type { Comparer } from '../../state/comparer.ts';
import { Choice } from '../../widgets/choice.tsx';
import { FunctionName, useNameSet } from '../../widgets/function-name.tsx';
import type { NameSet } from '../../widgets/function-names.ts';
import { Grid, type GridRow } from '../../widgets/grid.tsx';
import type { Column } from '../../widgets/grid-columns.tsx';
import { Icon } from '../../widgets/icon.tsx';
import { SearchBox } from '../../widgets/search-box.tsx';
import { DotPlot } from './dot-plot.tsx';
import { formatAmount, formatChange, formatLimits, formatVerdict, trendOf } from './figures.ts';
import { useComparisonQuery, viewState } from './state.ts';

type Row = ComparedRow & GridRow & { level: number };

const INDENT = 18;

function levelOf({ kind, thread }: ComparedRow): number {
  if (kind === 'thread') return 2;
  return thread === null ? 1 : 3;
}

/** The first process and its first thread start open, or with `opensAll` every one. */
function visibleRows(
  all: readonly ComparedRow[],
  expanded: ReadonlyMap<string, boolean>,
  opensAll: boolean,
): Row[] {
  const rows: Row[] = [];
  const siblings: Row[][] = [];
  let deepest = 1;
  const firstProcess = all.findIndex(({ kind }) => kind === 'process');
  for (const [index, each] of all.entries()) {
    const level = levelOf(each);
    if (level > deepest) continue;
    const key = JSON.stringify([each.kind, each.process, each.thread, each.module, each.function]);
    const row: Row = { ...each, key, level };
    if (each.kind === 'process' || each.kind === 'thread')
      row.expanded = expanded.get(key) ?? (opensAll || index <= firstProcess + 1);
    deepest = row.expanded ? level + 1 : level;
    siblings.length = level;
    const peers = siblings[level - 1] ?? [];
    siblings[level - 1] = peers;
    const position = peers.push(row);
    row.place = {
      level,
      position,
      get siblings(): number {
        return peers.length;
      },
    };
    rows.push(row);
  }
  return rows;
}

function noteOn({ kind, module, beforeMembers = 1, afterMembers = 1 }: Row): string | null {
  if (kind === 'function') return module;
  if (beforeMembers === 0) return 'only after';
  if (afterMembers === 0) return 'only before';
  if (beforeMembers === 1 && afterMembers === 1) return null;
  const many = kind === 'thread' ? 'threads' : 'processes';
  return `${beforeMembers} → ${counted(afterMembers, kind, many)}`;
}

const DURATION_TITLES: Partial<Record<Row['kind'], string>> = {
  elapsed: 'Elapsed time, in ms',
  slice: 'The operation’s duration, in ms',
};

function nameOf(row: Row): string {
  const count = row.functions ?? 0;
  if (row.folded) return `${counted(count, 'function')} within noise`;
  if (row.kind === 'rest') return `Show ${counted(count, 'more function')}`;
  return row.function ?? row.thread ?? row.process ?? DURATION_TITLES[row.kind] ?? 'Total';
}

function Name({ row, names }: { row: Row; names: NameSet }): JSX.Element {
  const name = nameOf(row);
  const note = noteOn(row);
  const isRepeated = name === note || name === `[${note}]`;
  return (
    <>
      <span class="twisty" style={{ marginLeft: `${(row.level - 1) * INDENT}px` }}>
        {row.expanded !== undefined && <Icon name="chevron" />}
      </span>
      {row.function ? (
        <FunctionName class="compared-name" name={name} names={names} />
      ) : (
        <span class="clip compared-name" title={name}>
          {name}
        </span>
      )}
      {note && !isRepeated && <span class="clip muted compared-note">{note}</span>}
    </>
  );
}

function ChangeBar({ row, largest }: { row: Row; largest: number }): JSX.Element | null {
  const change = row.change ?? 0;
  return row.unit ? null : (
    <span class={`change-bar ${trendOf(row)}`}>
      <span
        style={{
          width: `${(50 * Math.abs(change)) / largest}%`,
          [change < 0 ? 'right' : 'left']: '50%',
        }}
      />
    </span>
  );
}

function columnsFor(
  unit: string,
  largest: number,
  isRepeated: boolean,
  names: NameSet,
): Column<Row>[] {
  const figure = (
    id: string,
    title: string,
    width: number,
    cell: Column<Row>['cell'],
  ): Column<Row> => ({ id, title, width, numeric: true, cell });
  const plot: Column<Row> = isRepeated
    ? {
        id: 'dots',
        title: 'Each run',
        hint: 'A dot for each run, on the scale of its row: those before above, those after below. Drift is not taken out.',
        width: 130,
        hideOrder: 1,
        sorts: [],
        cell: (row) => <DotPlot figures={row} unit={row.unit ?? unit} />,
      }
    : {
        id: 'bar',
        title: 'Size of change',
        width: 120,
        hideOrder: 4,
        sorts: [],
        heading: <span class="unseen">Size of change</span>,
        cell: (row) => <ChangeBar row={row} largest={largest} />,
      };
  const noise: Column<Row> = isRepeated
    ? {
        id: 'limits',
        title: 'Could miss',
        hint: 'The size of change that these runs could miss, and about how many runs a side would settle the change shown.',
        width: 216,
        hideOrder: 2,
        sorts: [],
        cell: (row) => <span class="clip muted">{formatLimits(row)}</span>,
      }
    : {
        ...figure('noise', 'Noise', 84, (row) => (
          <span class="muted">
            {row.margin === undefined ? UNKNOWN : `±${formatAmount(row.margin)}`}
          </span>
        )),
        hint: 'The change that sampling, and the drift and spread of the other functions, would explain.',
        sorts: [],
        hideOrder: 2,
      };
  const samples: Column<Row> = {
    ...figure('counts', 'Samples', 150, (row) => (
      <span class="muted">
        {formatCount(row.beforeSamples)} → {formatCount(row.afterSamples)}
      </span>
    )),
    sorts: [],
    hideOrder: 3,
  };
  const amounts = isRepeated ? `${unit}, the mean of the runs` : unit;
  return [
    {
      id: 'compared',
      title: 'Name',
      width: 240,
      grow: 1,
      sorts: [{ by: 'name', title: 'Name' }],
      cell: (row) => <Name row={row} names={names} />,
    },
    {
      id: 'verdict',
      title: 'Verdict',
      hint: 'Slower and faster are beyond the spread between runs, allowing for the number of rows. That takes three or more runs a side.',
      width: 124,
      sorts: [],
      cell: (row) => (
        <span class={`${trendOf(row)} verdict-${row.verdict}`}>{formatVerdict(row)}</span>
      ),
    },
    {
      id: 'relative',
      title: isRepeated ? 'By how much (95% interval)' : 'By how much',
      hint: isRepeated
        ? "A function's percentage can leave out how much whole runs drifted, so it can differ from that of Before and After, which are as recorded."
        : undefined,
      width: isRepeated ? 210 : 130,
      hideOrder: 0.4,
      sorts: [],
      cell: (row) => (
        <span class={`clip ${trendOf(row)}`} title={row.changeText}>
          {row.changeText ?? UNKNOWN}
        </span>
      ),
    },
    plot,
    {
      ...figure('before', 'Before', 92, (row) => formatAmount(row.before)),
      hint: amounts,
      hideOrder: 0.6,
    },
    {
      ...figure('after', 'After', 92, (row) => formatAmount(row.after)),
      hint: amounts,
      hideOrder: 0.6,
    },
    {
      ...figure('change', 'Change', 92, (row) => <strong>{formatChange(row.change)}</strong>),
      hideOrder: 0.2,
      hint: `${unit}. Unless a column is sorted, the greatest change either way comes first.`,
    },
    noise,
    // With repeats, the interval says more than a count of samples.
    ...(isRepeated ? [] : [samples]),
  ];
}

interface CopyProps {
  title: string;
  text: () => Promise<string>;
}

function CopyTable({ title, text }: CopyProps): JSX.Element {
  const [outcome, setOutcome] = useState<'check' | 'warning' | null>(null);
  useEffect(() => {
    const timer = outcome ? setTimeout(() => setOutcome(null), 2500) : undefined;
    return (): void => clearTimeout(timer);
  }, [outcome]);
  const copy = async (): Promise<void> =>
    setOutcome((await text().then(copyText, () => false)) ? 'check' : 'warning');
  return (
    <button type="button" aria-live="polite" onClick={copy}>
      <Icon name={outcome ?? 'copy'} />
      {outcome ? { check: 'Copied', warning: 'Could not copy' }[outcome] : `Copy as ${title}`}
    </button>
  );
}

export function ChangeTable({ comparer }: { comparer: Comparer }): JSX.Element {
  const { groupBy, measure, search, sort, noise, unlimited, expanded } = viewState;
  const options: TableOptions = {
    groupBy: groupBy.value,
    measure: measure.value,
    search: search.value,
    unlimited: unlimited.value,
    ...(sort.value && {
      sortBy: sort.value.by as TableOptions['sortBy'],
      ascending: !sort.value.descending,
    }),
  };
  const isSearch = search.value.trim() !== '';
  const fold = noise.value === 'folded' && !isSearch;
  const { answer, error } = useComparisonQuery(comparer, 'compareTable', { ...options, fold });
  const rows = useMemo(() => {
    const all = answer?.rows ?? [];
    const visible = visibleRows(all, expanded.value, isSearch || all.some(({ folded }) => folded));
    return isSearch && all.every(({ kind, unit }) => kind === 'total' || unit) ? [] : visible;
  }, [answer, expanded.value, isSearch]);
  const names = useNameSet(rows.flatMap((row) => row.function ?? []));
  const largest = rows.reduce(
    (most, row) => (row.unit ? most : Math.max(most, Math.abs(row.change ?? 0))),
    Number.MIN_VALUE,
  );

  const setExpanded = (row: Row, isOpen: boolean): void => {
    expanded.value = new Map(expanded.peek()).set(row.key, isOpen);
  };
  const activate = (row: Row): boolean => {
    if (row.folded) noise.value = 'shown';
    else if (row.kind === 'rest')
      unlimited.value = [...unlimited.peek(), { process: row.process, thread: row.thread }];
    else if (row.expanded !== undefined) setExpanded(row, !row.expanded);
    return true;
  };
  const textOf = (format: TableFormat) => (): Promise<string> =>
    comparer.text(format, {
      ...options,
      fold: fold && format === 'markdown',
      unit: viewState.unit.peek(),
    });

  return (
    <>
      <div class="toolbar compare-toolbar">
        <SearchBox text={search} label="Search names and modules" />
        <Choice
          label="Rows"
          value={groupBy}
          titles={{ process: 'By process and thread', function: 'All functions' }}
        />
        <Choice
          label="Time of a function"
          value={measure}
          titles={{ self: 'Self time', total: 'With callees' }}
        />
        <Choice
          label="Rows within noise"
          value={noise}
          titles={{ folded: 'Noise folded', shown: 'Every row' }}
        />
        <div class="button-group compare-end">
          <CopyTable title="Markdown" text={textOf('markdown')} />
          <CopyTable title="CSV" text={textOf('csv')} />
        </div>
      </div>
      <Grid
        label={`Changes in ${answer?.unit ?? 'time'}`}
        rows={rows}
        columns={columnsFor(answer?.unit ?? '', largest, comparer.runs.length > 2, names)}
        sort={sort}
        resetKey={JSON.stringify([search.value, sort.value, groupBy.value])}
        rowClass={(row) => `compared-${row.kind}`}
        onExpand={setExpanded}
        onClickRow={activate}
        onKey={(row, key) => (key === 'Enter' || key === ' ') && activate(row)}
        empty={error ?? (answer ? 'Nothing matches.' : 'Comparing…')}
      />
    </>
  );
}
