export interface Generated {
  /** What the values of an export's default column must add up to. */
  total: number;
  /** Counts that describe the input. */
  facts: Record<string, number>;
}

export interface Job {
  name: string;
  /** The input's size unless `--megabytes` gives another. */
  megabytes: number;
  /** Writes an input of about `size` bytes, the same one every time. */
  generate(path: string, size: number): Generated;
  /** Flags beside those that export every process. */
  flags?: string[];
}
