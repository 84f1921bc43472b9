import equal from 'fast-deep-equal';
import { type Condition, withCondition } from '../kube/conditions.js';
import { STATUS_FIELDS } from './objects/names.js';
import type { GatewayStatus } from './objects/types.js';
import { addressesOf } from './addresses.js';
import { appliedOf } from '../providers/nginx-operator/applied.js';
import type { Observation } from './observation.js';
import { ifOurs } from './ownership.js';
import { samePorts, summarizePorts } from './ports.js';
import { readinessOf } from './readiness.js';

export interface StatusWrite {
  type: 'status';
  /** The changed fields, and the two that kubegems' CRD requires in each write. */
  status: GatewayStatus;
  changed: (keyof GatewayStatus)[];
}

/** Fields that the CRD prunes are neither compared nor written, or they would be due for ever. */
export function planStatus(observation: Observation, now: Date): StatusWrite[] {
  const current = observation.gateway.status ?? {};
  const service = ifOurs(observation.service);
  const desired: GatewayStatus = {
    ports: service?.spec.ports ?? [],
    portSummary: summarizePorts(service?.spec.ports ?? []),
    availableReplicas: ifOurs(observation.deployment)?.status?.availableReplicas ?? 0,
    addresses: addressesOf(service),
    conditions: conditionsOf(observation, now),
    observedGeneration: observation.gateway.metadata.generation,
  };
  const kept = STATUS_FIELDS.filter((field) => observation.facts.statusFields.includes(field));
  const changed = kept.filter((field) =>
    field === 'ports'
      ? !current.ports || !samePorts(current.ports, desired.ports)
      : !equal(current[field], desired[field]),
  );
  if (changed.length === 0) return [];
  const sent = kept.filter(
    (field) => field === 'ports' || field === 'availableReplicas' || changed.includes(field),
  );
  return [
    { type: 'status', status: Object.fromEntries(sent.map((field) => [field, desired[field]])), changed },
  ];
}

function conditionsOf(observation: Observation, now: Date): Condition[] {
  const { status, metadata } = observation.gateway;
  const conditions = withCondition(
    status?.conditions ?? [],
    'Ready',
    readinessOf(observation),
    metadata.generation,
    now,
  );
  return observation.facts.mode === 'full'
    ? withCondition(conditions, 'Applied', appliedOf(observation), metadata.generation, now)
    : conditions.filter((condition) => !isOurApplied(condition)); // Left from full mode, it would go stale.
}

function isOurApplied({ type, reason }: Condition): boolean {
  return type === 'Applied' && (reason === 'Applied' || reason === 'NotApplied');
}
