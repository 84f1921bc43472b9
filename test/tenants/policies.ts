import { untilMatches } from '../support/expect.js';
import { condition } from '../support/objects.js';

export function untilPolicy(cluster, name, ready) {
  return untilMatches(async () => condition(await cluster.get('policy', name)), ready);
}

/** Waits until the policy is in force. */
export async function createPolicy(cluster, name, spec, metadata = {}) {
  await cluster.create('policy', { metadata: { name, ...metadata }, spec });
  await untilPolicy(cluster, name, { status: 'True', reason: spec.paused ? 'Paused' : 'Running' });
}

export function untilHeld(product, count) {
  return untilMatches(async () => [await product.metric('gateway_reconciler_held_requests')], [count]);
}
