import { controllerOf, type KubeObject, type OwnerReference } from '../kube/objects.js';
import { CONTROLLER_KIND, GATEWAY_KIND } from './objects/names.js';

// Owners are matched by kind and name, because a restore from backup changes every uid.

/** The controlling owner of `object`, unless that is its namesake of the given kind. */
export function foreignController(object: KubeObject, ownKind: string): OwnerReference | undefined {
  const owner = controllerOf(object);
  return owner && !isNamesake(owner, object, ownKind) ? owner : undefined;
}

/** A Service or Deployment, if it belongs to the gateway of its name. One with no owner does. */
export function ifOurs<T extends KubeObject>(object: T | undefined): T | undefined {
  return object && !foreignController(object, CONTROLLER_KIND) ? object : undefined;
}

export function isGatewayOwner(owner: OwnerReference, controller: KubeObject): boolean {
  return isNamesake(owner, controller, GATEWAY_KIND);
}

function isNamesake(owner: OwnerReference, { metadata }: KubeObject, kind: string): boolean {
  return owner.kind === kind && owner.name === metadata.name;
}
