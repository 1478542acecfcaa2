import type { ComponentType } from 'preact';
import type { Overview } from '../../../wasm/api/types.ts';
import type { Run } from '../state/run.ts';
import type { Workspace } from '../state/workspace.ts';
import { CompareView } from './compare/compare-view.tsx';
import { FlameView } from './flame/flame-view.tsx';
import { ModulesView } from './modules/modules-view.tsx';
import { OverviewView } from './overview/overview-view.tsx';

/** What every view and side panel is given. */
export interface ViewProps {
  workspace: Workspace;
  run: Run;
  overview: Overview;
}

export interface View {
  id: string;
  title: string;
  component: ComponentType<ViewProps>;
  /** Absent: always. */
  isOffered?: (props: ViewProps) => boolean;
  /** It is of both runs. For a view, the current one's summary, range and export make way. */
  isOfBoth?: boolean;
}

/** The tabs, in order. */
export const VIEWS: readonly [View, ...View[]] = [
  { id: 'overview', title: 'Overview', component: OverviewView },
  { id: 'flame', title: 'Flame graph', component: FlameView },
  { id: 'compare', title: 'Compare', component: CompareView, isOfBoth: true },
  { id: 'modules', title: 'Modules and symbols', component: ModulesView },
];
