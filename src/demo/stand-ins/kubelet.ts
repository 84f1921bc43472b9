import { Informer } from '../../kube/informer.js';
import { messageOf } from '../../runtime/errors.js';
import { Supervisor } from '../../runtime/supervisor.js';
import { KINDS } from '../kinds.js';
import type { Node } from './container.js';
import { PodRunner } from './pod-runner.js';

/** A stand-in for the scheduler and the kubelet of one node. It keeps a runner in `runners` for each gateway pod. */
export async function runKubelet(
  node: Node,
  runners: Map<string, PodRunner>,
  signal: AbortSignal,
): Promise<void> {
  const { client, log } = node;
  const pods = new Informer(client, KINDS.pods, { log, need: 'required' });
  const work = new Supervisor<undefined>({
    run: async (uid, _spec, scope) => runners.get(uid)?.run(scope),
    onFailure: (_uid, error) => log.debug(`stand-in kubelet: ${messageOf(error)}`),
  });
  pods.changes.add(({ old, current }) => {
    if (current) {
      const { uid } = current.metadata;
      if (!old) runners.set(uid, new PodRunner(node, current));
      runners.get(uid)?.update(current);
      if (!old) work.start(uid, undefined);
    } else if (old) {
      runners.delete(old.metadata.uid);
      void work.stop(old.metadata.uid);
    }
  });
  await pods.run(signal).finally(() => work.close());
}
