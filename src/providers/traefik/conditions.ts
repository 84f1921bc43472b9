import { deletion } from '../../gateway/blockers.js';
import { TENANT_LABEL } from '../../gateway/objects/names.js';
import { ifOurs } from '../../gateway/ownership.js';
import type { ProviderConditions } from '../../gateway/provider.js';
import { refusalOf } from '../../gateway/refusals.js';
import { rolloutStage, UNFINISHED } from '../../gateway/rollout-gaps.js';
import { oldPodsAreGone } from '../../gateway/rollout.js';
import { failing } from '../../gateway/verdict.js';
import { workloadGaps } from '../../gateway/workload-gaps.js';
import { findCondition, type Verdict } from '../../kube/conditions.js';
import { truncate } from '../../runtime/text.js';
import { nginxOperator } from '../nginx-operator/provider.js';
import { blockerOf, moveBlocker } from './blockers.js';
import { recorded, servesIngresses } from './deployment-details.js';
import { imageOf } from './deployment.js';
import { waitsForOperator } from './move/back.js';
import { TRAEFIK } from './names.js';
import { MAX_NAMESPACES, requirementsOf, selectorText } from './namespaces.js';
import { listed, type TraefikObservation } from './objects.js';
import { stageOf } from './stage.js';

/** What blocks the gateway, for `Ready`. While nginx is in charge, its own rules say. */
export function blockerForReady(observation: TraefikObservation): Verdict | undefined {
  const stage = stageOf(observation);
  if (stage === 'on-nginx' || stage === 'going-back') return nginxOperator.blocker(observation);
  const advice = observation.controller
    ? 'check that the operator runs: it has to release the NginxIngressController'
    : "see the gateway's Events";
  return deletion(observation, advice) ?? blockerOf(observation);
}

export function absenceOf(kind: 'Service' | 'Deployment', observation: TraefikObservation): Verdict {
  const { gateway, facts } = observation;
  const stage = stageOf(observation);
  const { unavailable } = facts.traefik ?? {};
  if (unavailable?.lasting && stage !== 'going-back')
    return failing('ProviderUnavailable', unavailable.message);
  if (stage === 'on-nginx' || stage === 'going-back') return nginxOperator.absence(kind, observation);
  const name = `${facts.namespace}/${gateway.metadata.name}`;
  return failing(
    `${kind}Missing`,
    `The ${kind} ${name} could not be created yet. The condition Applied says why.`,
  );
}

export function conditionsOf(observation: TraefikObservation): ProviderConditions {
  const stage = stageOf(observation);
  const onTraefik = stage === 'traefik' || stage === 'frozen';
  return {
    Applied: appliedOf(observation),
    IngressesSupported: onTraefik ? supportOf(observation) : undefined,
  };
}

/** A proxy with no namespace runs, but answers 404 to everything. */
export function lackOfNamespaces(observation: TraefikObservation): Verdict | undefined {
  const { gateway, controller, facts } = observation;
  const deployment = ifOurs(observation.deployment);
  const stored = findCondition(gateway.status?.conditions, 'Ready');
  const waited = stored?.reason === 'NoNamespaces' || stored?.reason === 'NamespacesPending';
  if (controller || stageOf(observation) === 'going-back') return undefined;
  if (!facts.traefik || facts.traefik.unavailable)
    return waited ? failing(stored.reason ?? '', stored.message ?? '') : undefined;
  if (facts.traefik.namespaces.length === 0) {
    const labels = gateway.spec.traefik?.namespaceSelector
      ? `the labels that spec.traefik.namespaceSelector asks for: ${truncate(selectorText(requirementsOf(gateway)), 500)}`
      : `the label ${TENANT_LABEL}=${gateway.spec.tenant}`;
    return failing(
      'NoNamespaces',
      `The gateway serves no namespace. Give each of the tenant's namespaces ${labels}.`,
    );
  }
  if (!deployment?.status?.availableReplicas || !recorded(deployment, 'image')) return undefined;
  // The pods that are available are still those that serve no namespace.
  const rolling = waited && deployment.status.observedGeneration !== undefined && !oldPodsAreGone(deployment);
  return rolling || !servesIngresses(deployment)
    ? failing(
        'NamespacesPending',
        "No pod serves the gateway's namespaces yet. If that lasts, the condition Applied says why.",
      )
    : undefined;
}

function appliedOf(observation: TraefikObservation): Verdict | 'unknown' {
  const { controller, facts } = observation;
  const stage = stageOf(observation);
  if (!facts.traefik || facts.traefik.unavailable?.lasting === false) return 'unknown';
  if (facts.traefik.unavailable) return failing('ProviderUnavailable', facts.traefik.unavailable.message);
  const refusal = refusalOf(observation);
  if (refusal) return refusal;
  if (stage === 'going-back') {
    return waitsForOperator(observation) && !nginxOperator.blocker(observation)
      ? failing(
          'Migrating',
          "Traefik serves until the operator takes the gateway back. If that lasts, check that the operator runs. kubegems' operator v0.2 accepts only the type NodePort.",
        )
      : nginxOperator.conditions(observation).Applied;
  }

  const blocker = blockerOf(observation);
  if (stage === 'on-nginx') {
    if (blocker) return failing('MigrationBlocked', `nginx goes on serving. ${blocker.message}`);
    return moveBlocker(observation) ?? failing('Migrating', 'The move to Traefik is starting.');
  }
  if (blocker)
    return failing(blocker.reason === 'InvalidSpec' ? blocker.reason : 'NotApplied', blocker.message);
  if (stage === 'frozen') {
    return failing(
      'NotApplied',
      `spec.provider is missing, so the pod template and the namespaces are left as they are. Set it to ${TRAEFIK}. If it does not stay, a CRD or webhook prunes it.`,
    );
  }
  const gaps = gapsIn(observation).join('; ');
  if (controller) return moveProgress(Boolean(controller.metadata.deletionTimestamp), gaps);
  return (
    shortfall(observation, gaps) ?? {
      holds: true,
      reason: 'Applied',
      message: 'The Service and the Deployment match the spec.',
    }
  );
}

function gapsIn(observation: TraefikObservation): string[] {
  const { deployment } = observation;
  const gaps = workloadGaps(observation, { image: imageOf(observation), container: TRAEFIK });
  // A Deployment that we have only just made has no status at all.
  const isNew =
    deployment && rolloutStage(deployment) === 'unreported' && !deployment.status?.availableReplicas;
  return gaps.length === 0 && isNew && deployment.spec.replicas !== 0 ? [UNFINISHED] : gaps;
}

function moveProgress(finishing: boolean, gaps: string): Verdict {
  return failing(
    'Migrating',
    finishing
      ? "Traefik serves, and the NginxIngressController is being deleted. If that lasts, the operator is not running: remove that object's finalizer."
      : `Moving to Traefik. nginx serves until Traefik's pods are ready${gaps && `: ${gaps}`}. To undo the move, set spec.provider to nginx-operator.`,
  );
}

function shortfall({ facts }: TraefikObservation, gaps: string): Verdict | undefined {
  const { leftOut, missingForRoutes = [] } = facts.traefik ?? {};
  const lacks = [
    leftOut &&
      `The gateway selects more than ${MAX_NAMESPACES} namespaces, which is the limit, and does not serve ${listed(leftOut, ', ')}. Split them among gateways with spec.traefik.namespaceSelector.`,
    missingForRoutes.length > 0 &&
      `Ingresses are served, but Gateway API routes are not. Install Gateway API's standard CRDs, v1.5 or later. Missing: ${missingForRoutes.join(', ')}.`,
    gaps && `The spec is not carried out yet: ${gaps}.`,
  ].filter((text) => typeof text === 'string' && text !== '');
  return lacks.length > 0
    ? failing(leftOut ? 'TooManyNamespaces' : 'NotApplied', lacks.join(' '))
    : undefined;
}

function supportOf({ gateway, facts }: TraefikObservation): Verdict | 'unknown' | undefined {
  const { findings, ingressesUnlisted, unavailable } = facts.traefik ?? {};
  if (!findings) return (ingressesUnlisted ?? unavailable)?.lasting ? undefined : 'unknown';
  if (findings.count === 0)
    return {
      holds: true,
      reason: 'Supported',
      message: 'Traefik honours every annotation of the served Ingresses.',
    };
  return failing(
    'UnsupportedIngresses',
    `Traefik does not honour ${listed(findings, '; ')}. Run "gateway-reconciler check ${gateway.metadata.name}" to see what to do.`,
  );
}
