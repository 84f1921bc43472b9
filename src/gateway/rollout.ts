import { findCondition } from '../kube/conditions.js';
import type { Deployment } from './objects/types.js';

/** Whether every pod runs the current template, apart from those that are stopping. */
export function oldPodsAreGone({ metadata, status = {} }: Deployment): boolean {
  const { observedGeneration = -1, replicas = 0, updatedReplicas = 0 } = status;
  return observedGeneration >= (metadata.generation ?? 0) && replicas === updatedReplicas;
}

/** What `kubectl rollout status` waits for. */
export function isRolledOut(deployment: Deployment): boolean {
  const { updatedReplicas = 0, availableReplicas = 0 } = deployment.status ?? {};
  const { replicas = 1 } = deployment.spec;
  return oldPodsAreGone(deployment) && updatedReplicas >= replicas && availableReplicas >= replicas;
}

/** Whether the rollout of the current template has passed its progress deadline. */
export function isStuck({ metadata, status }: Deployment): boolean {
  return (
    (status?.observedGeneration ?? metadata.generation) === metadata.generation &&
    findCondition(status?.conditions, 'Progressing')?.reason === 'ProgressDeadlineExceeded'
  );
}
