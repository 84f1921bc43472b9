import { classConflict, conflictOver } from '../../gateway/blockers.js';
import { classOfGateway, PROVIDER_LABEL } from '../../gateway/objects/names.js';
import { failing } from '../../gateway/verdict.js';
import type { Verdict } from '../../kube/conditions.js';
import { controllerConflict } from '../nginx-operator/blockers.js';
import { recorded } from './deployment-details.js';
import { TRAEFIK } from './names.js';
import { listed, type TraefikObservation } from './objects.js';
import { isOurs } from './own-objects.js';
import { specMistake } from './spec.js';

/** Why we must not make or change the gateway's objects. Retrying does not help. */
export function blockerOf(observation: TraefikObservation): Verdict | undefined {
  const { gateway, deployment, ingressClass } = observation;
  const mistake = specMistake(gateway);
  if (mistake) return failing('InvalidSpec', mistake);
  // A class that our pods serve, and that somebody has deleted, is made again ahead of every other claimant.
  const deleted = !ingressClass && recorded(deployment, 'ingressClass') === classOfGateway(gateway);
  return (
    controllerConflict(observation) ??
    conflictOver('Service', observation) ??
    conflictOver('Deployment', observation) ??
    (deleted ? undefined : classConflict(observation)) ??
    namesakeOfOthers(observation)
  );
}

/** Why `check` keeps the move from starting. */
export function moveBlocker({ gateway, facts }: TraefikObservation): Verdict | 'unknown' | undefined {
  const { findings, ingressesUnlisted } = facts.traefik ?? {};
  if (gateway.spec.traefik?.acceptDifferences || findings?.count === 0) return undefined;
  if (!findings && !ingressesUnlisted?.lasting) return 'unknown';
  const cause = findings
    ? `Traefik would behave differently: ${listed(findings, '; ')}`
    : `the Ingresses cannot be checked: ${ingressesUnlisted?.message}`;
  return failing(
    'MigrationBlocked',
    `nginx goes on serving, because ${cause}. Run "gateway-reconciler check ${gateway.metadata.name}" to see what to do, or set spec.traefik.acceptDifferences.`,
  );
}

/** In a move we take over what the operator made. Otherwise we take only what has our label. */
function namesakeOfOthers(observation: TraefikObservation): Verdict | undefined {
  const { controller, service, deployment, ingressClass, account } = observation;
  const candidates = controller
    ? { ServiceAccount: account }
    : { Service: service, Deployment: deployment, IngressClass: ingressClass, ServiceAccount: account };
  const [kind, object] =
    Object.entries(candidates).find(([, each]) => each && !isOurs(each, observation)) ?? [];
  if (!object) return undefined;
  const { namespace, name } = object.metadata;
  return failing(
    `${kind}Conflict`,
    `The ${kind} ${namespace ? `${namespace}/` : ''}${name} exists, and we did not make it. Remove it, or label it ${PROVIDER_LABEL}=${TRAEFIK} to have it taken over.`,
  );
}
