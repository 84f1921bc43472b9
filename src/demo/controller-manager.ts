import { onAbort } from '../runtime/lifecycle.js';
import { startProgram } from '../runtime/programs.js';
import { requireProgram } from './control-plane.js';

/** Runs the real kube-controller-manager, for rollouts, garbage collection, namespace deletion and quotas. */
export async function runControllerManager(
  kubeconfigFile: string,
  searchPath: string,
  signal: AbortSignal,
): Promise<void> {
  const flags = [
    `--kubeconfig=${kubeconfigFile}`,
    '--controllers=deployment,replicaset,garbagecollector,namespace,resourcequota',
    '--secure-port=0',
    '--leader-elect=false',
    '--kube-api-qps=1000',
    '--kube-api-burst=1000',
  ];
  const manager = startProgram(requireProgram('kube-controller-manager', searchPath), flags, {});
  const forget = onAbort(signal, () => void manager.stop('SIGKILL'));
  await manager.exited.finally(forget);
  if (!signal.aborted)
    throw new Error(`kube-controller-manager ended: ${manager.output().trim().split('\n').at(-1)}`);
}
