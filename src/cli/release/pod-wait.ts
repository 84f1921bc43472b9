import { KubeClient } from '../../kube/client.js';
import { hasStatus } from '../../kube/errors.js';
import type { KubeconfigSource } from '../../kube/kubeconfig.js';
import type { Collection, KubeObject } from '../../kube/objects.js';
import { sleep } from '../../runtime/lifecycle.js';
import { truncate } from '../../runtime/text.js';

const POLL_MS = 500;

export interface PodWait {
  namespace: string;
  labelSelector: string;
  timeoutMs: number;
  say: (text: string) => void;
}

interface Pod extends KubeObject {
  status?: { phase?: string };
}

/** Waits until no matching pod runs: a watcher and a worker would put a released finalizer straight back. */
export async function untilPodsGone(
  kubeconfig: KubeconfigSource,
  { namespace, labelSelector, timeoutMs, say }: PodWait,
  signal: AbortSignal,
): Promise<void> {
  const pods: Collection<Pod> = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespace, labelSelector };
  const deadline = performance.now() + timeoutMs;
  const client = new KubeClient(kubeconfig);
  let announced = false;
  try {
    for (; ; await sleep(POLL_MS, signal)) {
      signal.throwIfAborted();
      const overdue = performance.now() >= deadline;
      const listed = await client.list(pods, signal).catch((error: unknown) => {
        // Retry other errors, since a new role takes a moment to apply. A 400 means a bad selector.
        if (overdue || hasStatus(error, 400)) throw error;
      });
      if (!listed) continue;
      const left = listed.filter(({ status }) => status?.phase !== 'Succeeded' && status?.phase !== 'Failed');
      if (left.length === 0) return;
      const names = truncate(left.map(({ metadata }) => metadata.name).join(', '), 300);
      if (!announced) say(`waiting for pods to go: ${names}`);
      announced = true;
      if (!overdue) continue;
      // The pods of a dead node stay Terminating for ever, and must not keep gateways undeletable.
      if (left.every(({ metadata }) => metadata.deletionTimestamp)) return say(`still terminating: ${names}`);
      throw new Error(
        `pods in ${namespace} still run after ${timeoutMs / 1000} s (${names}), so nothing was released; stop them, or raise --wait-timeout`,
      );
    }
  } finally {
    client.close();
  }
}
