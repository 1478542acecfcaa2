import type { Run } from './run.ts';

/** State that a view keeps for each run, such as its search, and finds again after a change of tab. */
export function perRun<State>(create: (run: Run) => State): (run: Run) => State {
  const states = new WeakMap<Run, State>();
  return (run) => {
    const state = states.get(run) ?? create(run);
    states.set(run, state);
    return state;
  };
}
