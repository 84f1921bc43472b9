import { findCondition, withCondition, type Verdict } from '../kube/conditions.js';
import type { TenantPolicy } from './policy.js';

/** Whether any gateway has this tenant. Unknown while none is found and some cluster is not listed. */
export type Match = boolean | undefined;

export function runningVerdict({ spec }: TenantPolicy): Verdict {
  if (spec?.paused) {
    const message = "The tenant's controller holds every write until spec.paused is unset.";
    return { holds: true, reason: 'Paused', message };
  }
  const cap = spec?.rateLimit === undefined ? '' : `, at up to ${spec.rateLimit} reconciles a second`;
  return { holds: true, reason: 'Running', message: `The tenant's controller is running${cap}.` };
}

/** The status that `policy` should have. `generation` is the one that `ready` is about. */
export function policyStatus(
  policy: TenantPolicy,
  generation: number | undefined,
  ready: Verdict,
  match: Match,
  now: Date,
): NonNullable<TenantPolicy['status']> {
  let conditions = policy.status?.conditions ?? [];
  const before = findCondition(conditions, 'Matched');
  // While it is unknown, the last answer stands. Otherwise each change of leader would flip it.
  const matched = match ?? (before && before.status === 'True');
  const none = `No gateway has spec.tenant "${policy.metadata.name}"; a policy must be named after its tenant.`;
  const message = matched === false ? `${ready.message} ${none}` : ready.message;
  conditions = withCondition(conditions, 'Ready', { ...ready, message }, generation, now);
  if (matched !== undefined) {
    const verdict = matched
      ? { holds: true, reason: 'GatewaysFound', message: 'At least one gateway has this tenant.' }
      : { holds: false, reason: 'NoGateways', message: none };
    conditions = withCondition(conditions, 'Matched', verdict, generation, now);
  }
  return { conditions, observedGeneration: generation };
}
