/** The `tracedrop` program. It is bundled into dist/, beside tracedrop.wasm and site/. */
import { setFlagsFromString } from 'node:v8';
import { messageOf, TracedropError } from '../api/error.ts';
import { printComparison } from './compare.ts';
import { runAsEtwToPprof } from './etwtopprof.ts';
import { exportProfile } from './export.ts';
import { COMMANDS, parseRequest } from './flags.ts';
import { isGzipThread, runGzipThread } from './gzip-thread.ts';
import { helpText } from './help.ts';
import { print } from './output.ts';
import type { Command, Request } from './request.ts';
import { say } from './terminal.ts';

const LOAD_A_PART =
  "load less of it with --loadStart and --loadEnd, or --loadPid; --survey prints the trace's length and processes";

function run(request: Request, command: Command | undefined): Promise<void> {
  if (request.action === 'help') return print(helpText());
  // Each of these two refuses the commands that it cannot be used with.
  if (request.values.compat) return runAsEtwToPprof(request);
  if (request.compare && !command?.takesComparison) return printComparison(request);
  return command ? command.run(request) : exportProfile(request);
}

/** Prints the error, and returns the exit status for it. */
function report(error: unknown): number {
  const code = error instanceof TracedropError && error.code;
  say(messageOf(error));
  if (code === 'no-memory') say(LOAD_A_PART);
  if (code !== 'usage') return 1;
  say('see tracedrop --help');
  return 2;
}

/** Exits once the messages are out, since an input pipe with data left would keep Node.js alive. */
function exit(): void {
  process.stderr.write('', () => process.exit());
}

async function main(): Promise<void> {
  // Newer versions of V8 have this budget. With less, it optimises large functions that are hardly
  // used, and the hot ones wait behind them.
  setFlagsFromString('--wasm-tiering-budget=13000000');
  // Having nowhere to send a warning is no reason to lose the profile.
  process.stderr.on('error', () => {});
  try {
    const request = parseRequest(process.argv.slice(2));
    const command = COMMANDS.find(({ name }) => name === request.action);
    await run(request, command);
    if (!command?.keepsRunning) exit();
  } catch (error) {
    process.exitCode = report(error);
    exit();
  }
}

await (isGzipThread() ? runGzipThread() : main());
