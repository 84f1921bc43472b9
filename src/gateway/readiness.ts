import { findCondition, type Verdict } from '../kube/conditions.js';
import { addressesOf } from './addresses.js';
import { conflictOver } from './blockers.js';
import type { PodTrouble } from './objects/types.js';
import type { Observation } from './observation.js';
import { ifOurs } from './ownership.js';
import type { Provider } from './provider.js';
import { failing } from './verdict.js';

// No pod names or counts here: they would cost a status write for each pod event.
const POD_ADVICE: Record<PodTrouble, string> = {
  ImagePullBackOff: 'Pods are stuck in ImagePullBackOff: check the image name and the pull secrets.',
  CrashLoopBackOff: 'Pods are stuck in CrashLoopBackOff: read their logs with kubectl logs --previous.',
  Unschedulable: "Pods are Unschedulable: check their resource requests against the nodes' capacity.",
};

/** The `Ready` condition. The first thing that is missing, from the top of the tree down, is the reason. */
export function readinessOf(observation: Observation, provider: Provider): Verdict {
  const verdict = provider.blocker(observation) ?? workloadReadiness(observation, provider);
  const advice = provider.advice?.(observation);
  return advice ? { ...verdict, message: `${verdict.message} ${advice}` } : verdict;
}

function workloadReadiness(observation: Observation, provider: Provider): Verdict {
  const service = ifOurs(observation.service);
  const deployment = ifOurs(observation.deployment);
  if (!service || !deployment) {
    const kind = service ? 'Deployment' : 'Service';
    return conflictOver(kind, observation) ?? provider.absence(kind, observation);
  }

  const advice = podAdvice(observation);
  if (!deployment.status?.availableReplicas) {
    return failing(
      'NoAvailableReplicas',
      deployment.spec.replicas === 0
        ? 'The Deployment is scaled to zero. Raise its replicas to serve traffic.'
        : `No replica is available. ${advice || "Check the Deployment's pods."}`,
    );
  }
  if (service.spec.type === 'LoadBalancer' && addressesOf(service).length === 0) {
    return failing(
      'AddressPending',
      "The load balancer has no address yet. Check the Service's Events and the cluster's load balancer provider.",
    );
  }
  return { holds: true, reason: 'Available', message: `The gateway is serving. ${advice}`.trim() };
}

/** Until pods are listed we repeat what the status says, so that a restart writes nothing. */
function podAdvice({ gateway, facts }: Observation): string {
  const written = findCondition(gateway.status?.conditions, 'Ready')?.message ?? '';
  return Object.entries(POD_ADVICE)
    .filter(
      ([trouble, advice]) => facts.podTroubles?.includes(trouble as PodTrouble) ?? written.includes(advice),
    )
    .map(([, advice]) => advice)
    .join(' ');
}
