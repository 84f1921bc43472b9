import type { Deployment } from '../../../gateway/objects/types.js';
import { ownersAfterAdoption } from '../../../gateway/ownership.js';
import { isRolledOut } from '../../../gateway/rollout.js';
import type { Body, ObjectWrite } from '../../../gateway/writes.js';
import type { NginxIngressController } from '../../nginx-operator/objects.js';
import { deleteController } from '../../nginx-operator/writes.js';
import { pick, recorded } from '../deployment-details.js';
import { ANNOTATIONS, identityLabels, PROXY_PORTS } from '../names.js';
import type { TraefikObservation, WholeDeployment } from '../objects.js';
import { patchBetween } from '../overlay.js';
import { change, ensure, isOurs, type Wanted, wholeOf } from '../own-objects.js';
import { isParked, park } from './parking.js';

// The steps that a move adds to an ordinary gateway's. writes.ts has their order.

/** Where and how nginx's pods were run. Everything else in its template is nginx's own. */
const KEPT_POD_FIELDS = [
  'nodeSelector',
  'tolerations',
  'affinity',
  'topologySpreadConstraints',
  'priorityClassName',
  'schedulerName',
  'runtimeClassName',
  'imagePullSecrets',
  'dnsPolicy',
  'dnsConfig',
  'hostAliases',
];

/** Stops the operator, and then takes the Service and the Deployment from its object, whose delete would remove them. */
export function takeOver(observation: TraefikObservation, controller: NginxIngressController): ObjectWrite[] {
  const { gateway, service, deployment } = observation;
  const writes = isParked(controller) || controller.metadata.deletionTimestamp ? [] : [park(controller)];
  const ports = service?.spec.ports?.map((port) =>
    Object.hasOwn(PROXY_PORTS, port.name ?? '') ? { ...port, targetPort: port.name } : port,
  );
  for (const [kind, object, spec] of [
    ['services', service, { ports }],
    ['deployments', deployment, undefined],
  ] as const) {
    if (!object || isOurs(object, observation)) continue;
    const metadata = {
      ownerReferences: ownersAfterAdoption(gateway, object),
      labels: identityLabels(observation),
    };
    writes.push(change({ kind, object }, 'take over', { metadata, ...(spec && { spec }) }, 'take over'));
  }
  return writes;
}

/** Saves nginx's pod template and puts Traefik's in its place, in one write. `wantedFor` gets the emptied Deployment. */
export function replaceTemplate(
  observation: TraefikObservation,
  deployment: Deployment,
  wantedFor: (emptied: Deployment) => Wanted,
): ObjectWrite {
  const whole = wholeOf<WholeDeployment>(deployment);
  const { template } = whole.spec;
  const { nodeSelector, tolerations } = observation.gateway.spec.traefik ?? {};
  const fields = KEPT_POD_FIELDS.filter(
    (field) => !(field === 'nodeSelector' && nodeSelector) && !(field === 'tolerations' && tolerations),
  );
  const annotations = {
    ...whole.metadata.annotations,
    [ANNOTATIONS.nginxTemplate]: JSON.stringify(template),
  };
  const details = {
    metadata: { ...whole.metadata, annotations },
    spec: { ...whole.spec, template: { spec: { ...pick(template.spec ?? {}, fields), containers: [] } } },
  };
  const emptied = { ...deployment, details };
  let replaced: Body = {};
  ensure(observation, emptied, { ...wantedFor(emptied), finish: (object) => (replaced = object) });
  return {
    type: 'patch',
    kind: 'deployments',
    step: 'replace',
    target: deployment,
    patch: patchBetween({ metadata: whole.metadata, spec: whole.spec }, replaced) ?? {},
    description: "replace nginx's pod template with Traefik's",
    event: {
      reason: 'MigrationRollingOut',
      message: "Traefik's pods are starting. nginx serves until they are ready.",
    },
  };
}

export function finishWith(controller: NginxIngressController): ObjectWrite {
  return {
    ...deleteController(controller),
    description: "delete the NginxIngressController, once Traefik's pods have replaced nginx's",
    event: { reason: 'Migrated', message: 'The gateway now runs on Traefik alone.' },
  };
}

/** The last steps, for a gateway whose other objects are all as we want them. */
export function finish({ controller, deployment }: TraefikObservation): ObjectWrite[] {
  if (!deployment) return [];
  if (controller && !controller.metadata.deletionTimestamp)
    return isRolledOut(deployment) ? [finishWith(controller)] : [];
  if (!recorded(deployment, 'nginxTemplate')) return [];
  const patch = { metadata: { annotations: { [ANNOTATIONS.nginxTemplate]: null } } };
  return [
    change({ kind: 'deployments', object: deployment }, 'forget', patch, "drop nginx's saved template from"),
  ];
}
