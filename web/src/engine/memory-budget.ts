import { DEFAULT_MEMORY_BUDGET, parseMemoryBudget } from '../../../wasm/api/options.ts';

/**
 * MiB for each trace: what `?memoryBudget=` in the page's address says, else the default. Where the
 * browser admits to a small machine, half of its memory, since the system would end the tab first.
 */
export function memoryBudget(): number {
  const asked = parseMemoryBudget(new URLSearchParams(location.search).get('memoryBudget') ?? '');
  const { deviceMemory = Infinity } = navigator as { deviceMemory?: number };
  return asked ?? Math.min(DEFAULT_MEMORY_BUDGET, (deviceMemory * 1024) / 2);
}
