import {
  APPLICATION_LABEL,
  classOfGateway,
  replicasOf,
  serviceTypeOf,
  TENANT_LABEL,
} from '../../gateway/objects/names.js';
import { isTrackingKey, withoutTracking } from '../../gateway/objects/tracking.js';
import type { ServicePort, TenantGateway } from '../../gateway/objects/types.js';
import { ownerReferenceTo, ownersAfterAdoption } from '../../gateway/ownership.js';
import { samePorts, withoutZeroValues } from '../../gateway/ports.js';
import type { Body } from '../../gateway/writes.js';
import { sameQuantity } from '../../kube/quantity.js';
import { ownValue } from '../../runtime/own-value.js';
import {
  type Field,
  MANAGED_ANNOTATION,
  type Place,
  recordedIn,
  recordOf,
  toTree,
  valueAt,
} from './managed-fields.js';
import { type NginxIngressController, OPERATOR_DEFAULTS } from './objects.js';

/** The whole NginxIngressController for a gateway that has none. */
export function newController(gateway: TenantGateway): Body {
  const fields = fieldsOf(groupsFor(gateway));
  const identity = { name: gateway.metadata.name, ownerReferences: [ownerReferenceTo(gateway)] };
  return toTree([...fieldsOf({ metadata: identity }), ...fields, recordOf(fields)]);
}

/**
 * The merge patch that corrects the fields that we set and leaves all others, if one is needed.
 * A path that a CRD prunes is left alone: either we cannot set it, or we cannot see whether the gateway has it.
 */
export function controllerPatch(
  gateway: TenantGateway,
  controller: NginxIngressController,
  prunedPaths: readonly string[] = [],
): Body | undefined {
  const groups = groupsFor(gateway);
  const annotation = controller.metadata.annotations?.[MANAGED_ANNOTATION];
  const isPruned = (place: Place): boolean => prunedPaths.some((path) => isAt(path, place));
  const isWanted = ({ group, key }: Place): boolean => ownValue(groups[group], key) !== undefined;
  const fields = fieldsOf(groups).filter((field) => !isPruned(field));
  let record = recordOf(fields);
  // Nearly always the keys are the ones that we recorded, and the annotation need not be read.
  const recorded = annotation === record.value ? [] : recordedIn(annotation, Object.keys(groups));
  if (recorded.some(isPruned)) record = recordOf([...fields, ...recorded.filter(isPruned)]);
  // The cache hides tracking keys, and an earlier version may have copied one that it did not know.
  const isSet = (place: Place): boolean =>
    valueAt(controller, place) !== undefined ||
    (place.group.startsWith('metadata.') && isTrackingKey(place.key));
  const dropped = recorded
    .filter((place) => !isWanted(place) && !isPruned(place) && isSet(place))
    .map((place) => ({ ...place, value: null }));
  const differing = [...fields, record].filter((field) => !sameValue(field, valueAt(controller, field)));
  const changes = [...differing, ...dropped, ...ownerChange(gateway, controller)];
  return changes.length > 0 ? toTree(changes) : undefined;
}

/** Those of `paths` at which the gateway asks for something. */
export function pathsInUse(gateway: TenantGateway, paths: readonly string[] = []): string[] {
  return paths.filter((path) => fieldsOf(groupsFor(gateway)).some((field) => isAt(path, field)));
}

function isAt(path: string, { group, key }: Place): boolean {
  return path === group || path === `${group}.${key}`;
}

type Groups = Record<string, Record<string, unknown> | null | undefined>;

/** What the gateway asks for, by the path at which the NginxIngressController holds it. */
function groupsFor(gateway: TenantGateway): Groups {
  const { metadata, spec } = gateway;
  const { image, workload, service } = spec;
  return {
    'metadata.labels': {
      ...withoutTracking(metadata.labels),
      [TENANT_LABEL]: spec.tenant,
      [APPLICATION_LABEL]: metadata.name,
    },
    'metadata.annotations': { ...withoutTracking(metadata.annotations), [MANAGED_ANNOTATION]: undefined },
    // Left out, replicas is the operator's own default. Copying an autoscaler's count here would make the operator
    // write the Deployment after each scaling, perhaps with a count that is out of date.
    spec: { replicas: replicasOf(gateway), ingressClass: classOfGateway(gateway) },
    'spec.image': {
      repository: image?.repository || undefined,
      tag: image?.tag || undefined,
      pullPolicy: image?.pullPolicy || undefined,
    },
    'spec.configMapData': spec.configMapData,
    'spec.workload.extraLabels': workload?.extraLabels,
    'spec.workload.resources.limits': workload?.resources?.limits,
    'spec.workload.resources.requests': workload?.resources?.requests,
    'spec.service': {
      type: serviceTypeOf(gateway),
      ports: service?.ports?.length ? service.ports : undefined,
    },
    'spec.service.extraLabels': service?.extraLabels,
    'spec.service.extraAnnotations': service?.extraAnnotations,
  };
}

function fieldsOf(groups: Groups): Field[] {
  const fields: Field[] = [];
  for (const [group, map] of Object.entries(groups)) {
    for (const [key, value] of map ? Object.entries(map) : [])
      if (value !== undefined) fields.push({ group, key, value });
  }
  return fields;
}

/** Whether the operator would treat both values alike. A needless write could restart the gateway's pods. */
function sameValue({ group, key, value }: Field, actual: unknown): boolean {
  if (group.startsWith('spec.workload.resources.')) return sameQuantity(value, actual);
  if (group !== 'spec' && group !== 'spec.service') return value === actual;
  if (key === 'ports') {
    return samePorts(
      (value as ServicePort[]).map(withoutZeroValues),
      (actual as ServicePort[] | undefined)?.map(withoutZeroValues),
    );
  }
  return (
    value ===
    (actual === undefined || actual === ''
      ? OPERATOR_DEFAULTS[key as keyof typeof OPERATOR_DEFAULTS]
      : actual)
  );
}

function ownerChange(gateway: TenantGateway, controller: NginxIngressController): Field[] {
  const value = ownersAfterAdoption(gateway, controller);
  return value ? [{ group: 'metadata', key: 'ownerReferences', value }] : [];
}
