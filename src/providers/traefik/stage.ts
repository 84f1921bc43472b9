import { PROVIDER_LABEL } from '../../gateway/objects/names.js';
import { ifOurs } from '../../gateway/ownership.js';
import { nginxOperator } from '../nginx-operator/provider.js';
import { recorded } from './deployment-details.js';
import { isParked } from './move/parking.js';
import { TRAEFIK } from './names.js';
import type { TraefikObservation } from './objects.js';

/**
 * - `on-nginx`: the spec asks for Traefik, and the operator is still in charge.
 * - `traefik`: the spec asks for Traefik, and we are in charge. A move may be under way.
 * - `frozen`: the objects are ours, but `spec.provider` is missing. Whatever pruned it pruned `spec.traefik` too.
 * - `going-back`: the spec asks for the operator, and something of ours is left.
 */
export type Stage = 'on-nginx' | 'traefik' | 'frozen' | 'going-back';

/** It follows from the objects alone, so any worker can go on where another was killed. */
export function stageOf({ gateway, service, deployment, controller }: TraefikObservation): Stage {
  const { provider } = gateway.spec;
  if (provider === TRAEFIK)
    return controller && !isParked(controller) && !recorded(deployment, 'image') ? 'on-nginx' : 'traefik';
  const labelled = [service, deployment].some(
    (object) => ifOurs(object)?.metadata.labels?.[PROVIDER_LABEL] === TRAEFIK,
  );
  return labelled && provider !== nginxOperator.name ? 'frozen' : 'going-back';
}
