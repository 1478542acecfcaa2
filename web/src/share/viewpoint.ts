/** How the runs were being looked at, which links and saved pages both carry. */

import type { Signal } from '@preact/signals';
import { COMPARE_CHOICES } from '../../../wasm/api/comparison-choices.ts';
import type { Run } from '../state/run.ts';
import type { Workspace } from '../state/workspace.ts';
import { shown } from '../views/compare/state.ts';
import { flameStateOf } from '../views/flame/state.ts';

export interface Viewpoint {
  view: string | null;
  showsBase: boolean;
  /** The view's own controls that are not at their default. */
  settings: Record<string, string>;
}

interface Control {
  /** `undefined`: it is at its default. */
  read(): string | undefined;
  /** False: it takes no such text, and goes back to its default. */
  write(text: string | undefined): boolean;
}

/** The first of `values` is the default. */
function choice<Value>(
  state: Signal<Value>,
  ...values: [NoInfer<Value>, ...NoInfer<Value>[]]
): Control {
  return {
    read: () => (state.value === values[0] ? undefined : `${state.value}`),
    write(text): boolean {
      const found = values.find((value) => `${value}` === text);
      state.value = found ?? values[0];
      return found !== undefined || text === undefined;
    },
  };
}

function freeText(state: Signal<string>): Control {
  return {
    read: () => state.value || undefined,
    write(text): boolean {
      state.value = text ?? '';
      return true;
    },
  };
}

/** These names and values are part of the stored formats. */
function controlsOf(view: string, run: Run): Record<string, Control> {
  if (view === 'flame') {
    const { search, state, bottomUp } = flameStateOf(run);
    return {
      search: freeText(search),
      state: choice(state, 'all', 'running', 'ready', 'blocked'),
      bottomUp: choice(bottomUp, false, true),
    };
  }
  if (view !== 'compare') return {};
  return {
    search: freeText(shown.search),
    part: choice(shown.part, 'table', 'flame', 'pairs', 'runs'),
    unit: choice(shown.unit, ...COMPARE_CHOICES.unit),
    groupBy: choice(shown.groupBy, ...COMPARE_CHOICES.groupBy),
    measure: choice(shown.measure, ...COMPARE_CHOICES.measure),
    widths: choice(shown.widths, ...COMPARE_CHOICES.widths),
  };
}

/** `runs` are those being shared, and `run` the one on show. */
export function viewpointOf(workspace: Workspace, runs: readonly Run[], run: Run): Viewpoint {
  const isPair = runs.length > 1;
  const view = workspace.view.value === 'compare' && !isPair ? 'overview' : workspace.view.value;
  const settings: Viewpoint['settings'] = {};
  for (const [name, control] of Object.entries(controlsOf(view, run))) {
    const text = control.read();
    if (text !== undefined) settings[name] = text;
  }
  return { view, showsBase: isPair && runs[0] === run, settings };
}

/** Answers with the names of the settings that the view does not take. */
export function takeViewpoint(workspace: Workspace, viewpoint: Viewpoint): string[] {
  const runs = workspace.runs.peek();
  const run = runs.at(viewpoint.showsBase ? 0 : -1);
  if (!run) return [];
  workspace.current.value = run;
  workspace.view.value = viewpoint.view ?? (runs.length > 1 ? 'compare' : 'overview');
  const refused = new Set(Object.keys(viewpoint.settings));
  for (const [name, control] of Object.entries(controlsOf(workspace.view.peek(), run))) {
    if (control.write(viewpoint.settings[name])) refused.delete(name);
  }
  return [...refused];
}
