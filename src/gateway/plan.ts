import type { NginxIngressController } from './objects/types.js';
import { type LifecycleWrite, planLifecycle } from '../providers/nginx-operator/lifecycle.js';
import type { Observation } from './observation.js';
import { planStatus, type StatusWrite } from './status.js';

export type Write = LifecycleWrite | StatusWrite;

/** The writes that are due for one gateway, in order. None means that it has converged. Pure. */
export function plan(observation: Observation, now: Date): Write[] {
  const writes = observation.facts.mode === 'full' ? planLifecycle(observation) : [];
  // Without our finalizer the gateway may be gone at once.
  if (writes.some(({ type }) => type === 'remove-finalizer')) return writes;

  // Status is written last, so it describes the controller object that will exist by then.
  const created = writes.find((write) => write.type === 'create-controller')?.object as
    NginxIngressController | undefined;
  return [...writes, ...planStatus(created ? { ...observation, controller: created } : observation, now)];
}
