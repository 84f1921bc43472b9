import type { Change } from '../kube/informer.js';
import type { KubeObject } from '../kube/objects.js';

export function nameOf({ old, current }: Change<KubeObject>): string {
  return (current ?? old)?.metadata.name ?? '';
}

/** The object before and after a change. A create or a delete has only one of the two. */
export function versionsOf<T>({ old, current }: Change<T>): T[] {
  return [old, current].filter((object) => object !== undefined);
}
