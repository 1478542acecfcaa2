import { SharePanel } from '../share/share-panel.tsx';
import type { View } from '../views/registry.ts';
import { DetailsPanel } from './details-panel.tsx';
import { ExportPanel } from './export-panel.tsx';
import { TagsPanel } from './tags-panel.tsx';

/** What can open beside any view, one at a time. */
export const PANELS: readonly View[] = [
  { id: 'details', title: 'Details', component: DetailsPanel },
  { id: 'tags', title: 'Tags and notes', component: TagsPanel },
  { id: 'export', title: 'Export options', component: ExportPanel },
  { id: 'share', title: 'Share', component: SharePanel, isOfBoth: true },
];
