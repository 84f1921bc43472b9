import type { Deployment } from '../../gateway/objects/types.js';
import { digestOf } from '../../gateway/objects/workload.js';
import type { Observation } from '../../gateway/observation.js';
import { idOf, type ObjectWrite, pathsOf } from '../../gateway/writes.js';
import { argumentsIn, detailsOf, recorded } from './deployment-details.js';
import { ANNOTATIONS } from './names.js';
import { change, ensure, type Wanted, wholeOf } from './own-objects.js';

/**
 * Like `ensure`, but gives way to admission that overrides a field of ours, such as the user id. We note the patch
 * that was undone, and do not send that one again: each try could roll the pods, and a move would never finish.
 * There is no giving way on `args`, which say what the proxy serves.
 */
export function ensureDeployment(observation: Observation, wanted: Wanted, args: string[]): ObjectWrite[] {
  const { deployment, refusals } = observation;
  const writes = ensure(observation, deployment, wanted);
  const [write] = writes;
  if (!deployment || write?.type !== 'patch') return writes;
  const stored = argumentsIn(deployment);
  if (!args.every((arg) => stored.includes(arg))) return writes;

  // From the cache's part of the Deployment, so that the watcher and the worker get the same digest.
  const cached: Deployment = { ...deployment, details: detailsOf(wholeOf(deployment)) };
  const [gap] = ensure(observation, cached, wanted);
  const digest = digestOf(JSON.stringify(gap?.type === 'patch' && gap.patch));
  if (recorded(deployment, 'overridden') === digest) return [];
  if (!refusals?.some(({ id, undone }) => undone && id === idOf(write))) return writes;

  const patch = { metadata: { annotations: { [ANNOTATIONS.overridden]: digest } } };
  const message = `Admission overrides what we set in the Deployment's ${pathsOf(write.patch).join(', ')}. Its values stay.`;
  const note = change(
    { kind: 'deployments', object: deployment },
    'give way',
    patch,
    'note the overrides of',
  );
  return [{ ...note, event: { reason: 'Overridden', message } }];
}
