import type { Provider } from '../../gateway/provider.js';
import { nextUnbinding } from './bindings.js';
import { absenceOf, blockerForReady, conditionsOf, lackOfNamespaces } from './conditions.js';
import { detailsOf } from './deployment-details.js';
import { factsOf } from './facts.js';
import { HANDLERS } from './handlers.js';
import { TRAEFIK } from './names.js';
import { kindsIn, objectsOf, ROUTE_KINDS, type TraefikObservation } from './objects.js';
import { tearDown, upkeep, writesFor } from './writes.js';

/** We make the Service and the pods ourselves, and each proxy may read only its own tenant's namespaces. */
export const traefik = {
  name: TRAEFIK,
  kinds: (namespace, { traefikImage }) => (traefikImage === undefined ? {} : kindsIn(namespace)),
  needsServed: ROUTE_KINDS,
  handlers: HANDLERS,
  objectsOf,
  factsOf,
  detailsOf,
  writes: writesFor,
  upkeep,
  tearDown,
  deadline: nextUnbinding,
  blocker: blockerForReady,
  fault: lackOfNamespaces,
  absence: absenceOf,
  conditions: conditionsOf,
} satisfies Provider<TraefikObservation>;
