import type { App } from './app.ts';

export function places({ page }: App) {
  return page.getByRole('region', { name: 'Where symbols come from' });
}

export function showModules({ page }: App) {
  return page.getByRole('tab', { name: 'Modules and symbols' }).click();
}

export async function addStore(app: App, address: string) {
  await showModules(app);
  await app.page.getByLabel('Address of a symbol store').fill(address);
  await app.button('Add store').click();
}
