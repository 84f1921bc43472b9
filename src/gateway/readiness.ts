import { findCondition, type Verdict } from '../kube/conditions.js';
import { hasFinalizer } from '../kube/objects.js';
import { GATEWAY_FINALIZER } from './objects/names.js';
import type { PodTrouble } from './objects/types.js';
import { addressesOf } from './addresses.js';
import { blockerOf, conflictOver } from '../providers/nginx-operator/blockers.js';
import type { Observation } from './observation.js';
import { ifOurs } from './ownership.js';

// No pod names or counts here: they would cost a status write for each pod event.
const POD_ADVICE: Record<PodTrouble, string> = {
  ImagePullBackOff: 'Pods are stuck in ImagePullBackOff: check the image name and the pull secrets.',
  CrashLoopBackOff: 'Pods are stuck in CrashLoopBackOff: read their logs with kubectl logs --previous.',
  Unschedulable: "Pods are Unschedulable: check their resource requests against the nodes' capacity.",
};

/** The `Ready` condition. The first thing that is missing, from the top of the tree down, is the reason. */
export function readinessOf(observation: Observation): Verdict {
  const { gateway, facts } = observation;
  const full = facts.mode === 'full';
  if (full && gateway.metadata.deletionTimestamp) {
    const waitingFor = hasFinalizer(gateway, GATEWAY_FINALIZER)
      ? 'check that the operator runs: it has to release the NginxIngressController'
      : 'see which other finalizers it still has';
    return notReady('Deleting', `The gateway is being deleted. If that lasts, ${waitingFor}.`);
  }
  const blocker = full ? blockerOf(observation) : undefined;
  if (blocker) return blocker;

  const service = ifOurs(observation.service);
  const deployment = ifOurs(observation.deployment);
  if (!service) return absence('Service', observation);
  if (!deployment) return absence('Deployment', observation);

  const advice = podAdvice(observation);
  if (!deployment.status?.availableReplicas) {
    return deployment.spec.replicas === 0
      ? notReady(
          'NoAvailableReplicas',
          'The Deployment is scaled to zero. Raise its replicas to serve traffic.',
        )
      : notReady(
          'NoAvailableReplicas',
          `No replica is available. ${advice || "Check the Deployment's pods."}`,
        );
  }
  if (service.spec.type === 'LoadBalancer' && addressesOf(service).length === 0) {
    return notReady(
      'AddressPending',
      "The load balancer has no address yet. Check the Service's Events and the cluster's load balancer provider.",
    );
  }
  return { holds: true, reason: 'Available', message: `The gateway is serving. ${advice}`.trim() };
}

function absence(kind: 'Service' | 'Deployment', observation: Observation): Verdict {
  const { gateway, controller, facts } = observation;
  const name = `${facts.namespace}/${gateway.metadata.name}`;
  const conflict = conflictOver(kind, observation);
  if (conflict) return conflict;
  if (facts.mode === 'status') {
    return notReady(
      `${kind}Missing`,
      `There is no ${kind} ${name}. Create it, or check the operator that should.`,
    );
  }
  if (!controller) {
    return notReady(
      'ControllerMissing',
      `The NginxIngressController ${name} could not be created yet. See the gateway's Events.`,
    );
  }
  // The operator's first act is to add its finalizer.
  if (!controller.status?.deployed && !controller.metadata.finalizers?.length) {
    return notReady(
      'OperatorMissing',
      `No operator has picked up the NginxIngressController ${name}. Install kubegems' ingress-nginx-operator, or check that it runs.`,
    );
  }
  return notReady(
    `${kind}Missing`,
    `The operator has not made the ${kind} ${name}. Check its logs; it acts again when the NginxIngressController changes.`,
  );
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

function notReady(reason: string, message: string): Verdict {
  return { holds: false, reason, message };
}
