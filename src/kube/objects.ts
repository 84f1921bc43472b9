import type { V1OwnerReference } from '@kubernetes/client-node';

export type OwnerReference = V1OwnerReference;
export type StringMap = Record<string, string>;

/** Plain JSON, as on the wire: times are strings. */
export interface Metadata {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: StringMap;
  annotations?: StringMap;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

export interface KubeObject {
  metadata: Metadata;
}

/** Where objects of one kind live, and what we keep of each. */
export interface Collection<T extends KubeObject = KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  /** Absent for a cluster-scoped kind, and for every namespace at once. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Ask the server for metadata alone. */
  metadataOnly?: boolean;
  /**
   * A watcher's first list may come from the API server's own cache. On an old etcd that costs the server a fifth
   * as much, but it can lag as a watch can. For kinds with an object for each gateway.
   */
  startsFromCache?: boolean;
  /** Applied to every object that is read, so that cached and live objects look alike. */
  trim?(object: T): T;
}

export function controllerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.controller);
}

export function hasFinalizer({ metadata }: KubeObject, finalizer: string): boolean {
  return metadata.finalizers?.includes(finalizer) ?? false;
}

function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

/** As kubectl and RBAC errors spell it, and the name of its CRD: `deployments.apps`. */
export function resourceName({ apiVersion, plural }: Pick<Collection, 'apiVersion' | 'plural'>): string {
  return [plural, groupOf(apiVersion)].filter(Boolean).join('.');
}
