/** Prints how varied a trace's stacks are: `npx tsx tests/bench/shape.ts TRACE`. */
import { fileSource } from '../../wasm/api/file-source.ts';
import { ALL, newTrace } from '../support/trace';
import { visitSamples } from './pprof-samples';

/** The frames of the process and the thread, which keep each thread's stacks apart. */
const ROOT_FRAMES = 2;

const trace = await newTrace();
await trace.add(await fileSource(process.argv[2]));
const { samples } = trace.query('overview', ALL).selected;
const [callers, callSites, leaves] = [new Set<string>(), new Set<number>(), new Set<number>()];
let [stacks, total, weightedDepth] = [0, 0, 0];
visitSamples(trace.pprof({ ...ALL, includeProcessAndThreadIds: true }), (locations, value) => {
  stacks++;
  total += value;
  weightedDepth += value * (locations.length - ROOT_FRAMES);
  leaves.add(locations[0]);
  callers.add(locations.slice(1).join());
  for (const location of locations.slice(1, -ROOT_FRAMES)) callSites.add(location);
});
console.table({
  samples,
  'mean depth': Math.round(weightedDepth / total),
  'distinct stacks (%)': Math.round((100 * stacks) / samples),
  'the same, without the leaf (%)': Math.round((100 * callers.size) / samples),
  'return addresses': callSites.size,
  'leaf addresses': leaves.size,
});
