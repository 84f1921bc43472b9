import { type Condition, withCondition } from '../kube/conditions.js';
import type { Observation } from './observation.js';
import type { Provider } from './provider.js';
import { readinessOf } from './readiness.js';

/** The reasons that we give. A condition of the same type with another reason is another writer's. */
const OUR_REASONS = {
  Applied: [
    'Applied',
    'NotApplied',
    'InvalidSpec',
    'Refused',
    'ProviderUnavailable',
    'TooManyNamespaces',
    'MigrationBlocked',
    'Migrating',
  ],
  IngressesSupported: ['Supported', 'UnsupportedIngresses'],
};

/** The gateway's conditions with ours brought up to date. Other writers' are kept. */
export function conditionsOf(observation: Observation, provider: Provider, now: Date): Condition[] {
  const { status, metadata } = observation.gateway;
  const { generation } = metadata;
  const ready = readinessOf(observation, provider);
  const verdicts = provider.conditions(observation);
  let conditions = withCondition(status?.conditions ?? [], 'Ready', ready, generation, now);
  for (const type of ['Applied', 'IngressesSupported'] as const) {
    const verdict = verdicts[type];
    if (verdict === 'unknown') continue;
    // With no verdict, we remove what we wrote in another mode or for another provider: nothing would update it.
    conditions = verdict
      ? withCondition(conditions, type, verdict, generation, now)
      : conditions.filter((each) => each.type !== type || !OUR_REASONS[type].includes(each.reason ?? ''));
  }
  return conditions;
}
