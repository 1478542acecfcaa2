export interface Sort {
  by: string;
  descending: boolean;
}

export type SortValue = string | number | null | undefined;

const collator = new Intl.Collator('en', { numeric: true, sensitivity: 'base' });

/** A sorted copy. Ties keep their order, and rows without a value come last either way. */
export function sortedBy<Row>(
  rows: readonly Row[],
  read: (row: Row) => SortValue,
  descending: boolean,
): Row[] {
  const sign = descending ? -1 : 1;
  const compare = (a: SortValue, b: SortValue): number => {
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    return (
      sign *
      (typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(`${a}`, `${b}`))
    );
  };
  return rows
    .map((row) => ({ row, value: read(row) }))
    .sort((a, b) => compare(a.value, b.value))
    .map(({ row }) => row);
}

/** A heading's clicks give its natural order, then the reverse, then the table's own order again. */
export function nextSort(sort: Sort | null, by: string, descendingFirst: boolean): Sort | null {
  if (sort?.by !== by) return { by, descending: descendingFirst };
  return sort.descending === descendingFirst ? { by, descending: !descendingFirst } : null;
}

/** A test for texts that hold every word of `search`, whatever the case. `null`: there is no word. */
export function matcherFor(
  search: string,
): ((...texts: (string | null | undefined)[]) => boolean) | null {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return null;
  return (...texts) => {
    const all = texts.join('\n').toLowerCase();
    return words.every((word) => all.includes(word));
  };
}
