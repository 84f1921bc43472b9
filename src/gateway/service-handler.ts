import equal from 'fast-deep-equal';
import type { Change } from '../kube/informer.js';
import type { KubeObject } from '../kube/objects.js';
import type { NamespacedName } from '../queue/request.js';
import { CONTROLLER_KIND } from './objects/names.js';
import type { Service } from './objects/types.js';
import { addressesOf } from './addresses.js';
import { samePorts } from './ports.js';

/** A create or a delete always counts. An update counts only if it touches what status depends on. */
export function serviceRequests({ old, current }: Change<Service>): NamespacedName[] {
  const unchanged =
    old &&
    current &&
    samePorts(old.spec.ports, current.spec.ports) &&
    old.spec.type === current.spec.type &&
    equal(addressesOf(old), addressesOf(current)) &&
    equal(old.metadata.ownerReferences, current.metadata.ownerReferences);
  return unchanged ? [] : ownerRequests(old, current);
}

/** The NginxIngressControllers that own an object, before and after. Its namesake counts, owner or not. */
export function ownerRequests(
  old: KubeObject | undefined,
  current: KubeObject | undefined,
): NamespacedName[] {
  const { namespace = '', name = '' } = (current ?? old)?.metadata ?? {};
  const owners = [old, current].flatMap((object) => object?.metadata.ownerReferences ?? []);
  const names = owners.filter(({ kind }) => kind === CONTROLLER_KIND).map((owner) => owner.name);
  return [...new Set([...names, name])].map((each) => ({ namespace, name: each }));
}
