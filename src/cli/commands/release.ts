import { untilPodsGone } from '../release/pod-wait.js';
import { releaseCluster } from '../release/release.js';
import { connectToClusters } from '../../clusters/connect.js';
import { printable } from '../../runtime/text.js';
import { clusterConfig } from '../config.js';
import type { ClusterFlags } from '../flags.js';

export type ReleaseFlags = ClusterFlags & { dryRun?: boolean; waitForPods?: string; waitTimeout: number };

export function releaseCommand(flags: ReleaseFlags, signal: AbortSignal): Promise<void> {
  return release(flags, signal).catch((error: unknown) => {
    // A stop is no success here: a Job would count it as done.
    throw signal.aborted ? new Error('stopped early, so finalizers may remain; run "release" again') : error;
  });
}

async function release(flags: ReleaseFlags, signal: AbortSignal): Promise<void> {
  const { dryRun = false, waitForPods: labelSelector, waitTimeout: timeoutMs } = flags;
  const config = clusterConfig(flags, process.env);
  if (labelSelector !== undefined) {
    const wait = { namespace: config.systemNamespace, labelSelector, timeoutMs, say: console.log };
    await untilPodsGone(config.kubeconfig, wait, signal);
  }
  const visits = { ...config, defaultMode: config.mode };
  const outcomes = await connectToClusters(
    visits,
    (cluster) => releaseCluster(cluster, dryRun, signal),
    signal,
  );
  const unfinished: string[] = [];
  for (const outcome of outcomes) {
    const say = (text: string): void => console.log(printable(`${outcome.cluster}: ${text}`));
    const { released, failures } =
      'value' in outcome ? outcome.value : { released: [], failures: [outcome.problem] };
    for (const label of released.sort()) say(`${dryRun ? 'would release' : 'released'} ${label}`);
    for (const failure of failures) say(`not released: ${failure}`);
    if (released.length + failures.length === 0) say('nothing to release');
    if (failures.length > 0) unfinished.push(outcome.cluster);
  }
  if (unfinished.length > 0)
    throw new Error(
      `finalizers may remain in ${unfinished.join(', ')}; run "release" again once that is mended`,
    );
}
