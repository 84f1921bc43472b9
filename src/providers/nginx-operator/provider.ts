import { deletion } from '../../gateway/blockers.js';
import { classOfGateway, CONTROLLER_KIND } from '../../gateway/objects/names.js';
import type { Provider } from '../../gateway/provider.js';
import { nameOf } from '../../gateway/events.js';
import { appliedOf } from './applied.js';
import { absenceOf, blockerOf } from './blockers.js';
import {
  classOfController,
  controllersIn,
  controllersOutside,
  type NginxIngressController,
  type OperatorObservation,
} from './objects.js';
import { relabelledGateways } from './service-metadata.js';
import { tearDown, upkeep, writesFor } from './writes.js';

/** kubegems' ingress-nginx-operator makes the Service and pods, from an NginxIngressController that we write. */
export const nginxOperator = {
  name: 'nginx-operator',
  kinds: (namespace) => ({
    controllers: {
      collection: controllersIn(namespace),
      need: 'required',
      shownInStatusMode: true,
      copiesSpec: true,
    },
    // NginxIngressControllers in other namespaces are not ours, but their ingress classes are taken.
    neighbours: { collection: controllersOutside(namespace), need: 'optional' },
  }),
  handlers: {
    controllers: { cause: 'controller', concerns: (change) => [nameOf(change)], classOf: classOfController },
    neighbours: { cause: 'class', classOf: classOfController },
    services: { cause: 'service', concerns: relabelledGateways },
  },
  objectsOf: (gateway) => ({
    controller: { kind: 'controllers', name: gateway.metadata.name },
    ingressClass: { kind: 'ingressClasses', name: classOfGateway(gateway) },
  }),
  writes: writesFor,
  upkeep,
  tearDown,
  blocker: (observation) =>
    deletion(observation, 'check that the operator runs: it has to release the NginxIngressController') ??
    blockerOf(observation),
  absence: absenceOf,
  conditions: (observation) => ({ Applied: appliedOf(observation) }),
  workloadOwner: {
    kind: CONTROLLER_KIND,
    reasons: ['ControllerMissing', 'ControllerConflict', 'OperatorMissing'],
    detail: ({ status }: NginxIngressController) => (status?.deployed ? 'deployed' : 'not deployed yet'),
  },
} satisfies Provider<OperatorObservation>;
