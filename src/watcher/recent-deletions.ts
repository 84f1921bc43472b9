import type { Informer } from '../kube/informer.js';
import type { KubeObject } from '../kube/objects.js';

const MAX_REMEMBERED = 1000;

/** When each of the last objects to be deleted went, so that a reader can be told more than "not found". */
export function recentDeletions<T extends KubeObject>(informer: Informer<T>): ReadonlyMap<string, number> {
  const deletedAt = new Map<string, number>();
  informer.changes.add(({ old, current }) => {
    if (!old && current) deletedAt.delete(current.metadata.name);
    if (!old || current) return;
    deletedAt.set(old.metadata.name, Date.now());
    const [oldest] = deletedAt.keys();
    if (oldest !== undefined && deletedAt.size > MAX_REMEMBERED) deletedAt.delete(oldest);
  });
  return deletedAt;
}
