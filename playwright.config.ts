import { defineConfig } from '@playwright/test';
import { findProgram } from './tests/support/programs.ts';

function findChromium(): string {
  const found = findProgram('chromium', 'chromium-browser', 'google-chrome');
  if (!found) throw new Error('No Chromium is on PATH. Install one, or set CHROMIUM to its path.');
  return found;
}

/** The tests run against dist/, so build first. */
export default defineConfig({
  testDir: 'e2e',
  timeout: 120_000,
  expect: { timeout: 20_000 },
  workers: 2,
  reporter: 'list',
  forbidOnly: Boolean(process.env.CI),
  use: {
    viewport: { width: 1280, height: 800 },
    actionTimeout: 20_000,
    launchOptions: {
      executablePath: process.env.CHROMIUM || findChromium(),
      args: [
        '--disable-background-networking',
        '--disable-component-update',
        '--no-proxy-server',
        // Unlike localhost, a name under .test is no secure context. No other name resolves.
        '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      ],
    },
  },
});
