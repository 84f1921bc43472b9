import equal from 'fast-deep-equal';
import type { Service, TenantGateway } from '../../gateway/objects/types.js';
import type { CacheView, Index } from '../../gateway/provider.js';
import type { Change } from '../../kube/informer.js';

const WITH_SERVICE_METADATA: Index<TenantGateway> = {
  kind: 'gateways',
  keysOf: ({ metadata, spec: { service } }) =>
    (service?.extraLabels ?? service?.extraAnnotations) ? [metadata.name] : [],
};

/** A change to a Service's labels or annotations matters only to a gateway whose spec asks for some. */
export function relabelledGateways({ old, current }: Change<Service>, cache: CacheView): string[] {
  if (!old || !current || cache.find(WITH_SERVICE_METADATA, current.metadata.name).length === 0) return [];
  const same =
    equal(old.metadata.labels, current.metadata.labels) &&
    equal(old.annotationDigests, current.annotationDigests);
  return same ? [] : [current.metadata.name];
}
