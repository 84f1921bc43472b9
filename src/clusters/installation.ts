import type { KubeClient } from '../kube/client.js';
import type { Collection, KubeObject } from '../kube/objects.js';
import { type ConnectOptions, listIfAllowed } from './connect.js';
import { memberNameOf, memberSecretsIn } from './members.js';

interface WatcherDeployment extends KubeObject {
  spec: { template: { spec: { containers: { args?: string[] }[] } } };
}

const WATCHERS: Collection<WatcherDeployment> = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  plural: 'deployments',
  labelSelector: 'app.kubernetes.io/name=gateway-reconciler,app.kubernetes.io/component=watcher',
};

export interface MemberSearch {
  /** Where and whether to look for members. */
  settings: Pick<ConnectOptions, 'systemNamespace' | 'multicluster'>;
  /** Members that no watcher follows, and why. */
  ignored: { cluster: string; problem: string }[];
}

/**
 * Looks for members where the cluster's Helm release does, so that a command never shows as healthy a member
 * that nothing reconciles. With no release in sight, or with several, the options stand as they are.
 */
export async function searchLikeRelease(
  client: KubeClient,
  options: ConnectOptions,
  signal: AbortSignal,
): Promise<MemberSearch> {
  const { systemNamespace, multicluster } = options;
  const [watcher, another] = multicluster === false ? [] : await listIfAllowed(client, WATCHERS, signal);
  const home = watcher?.metadata.namespace;
  if (!home || another) return { settings: { systemNamespace, multicluster }, ignored: [] };

  const membersIn = async (namespace: string, problem: string): Promise<MemberSearch['ignored']> => {
    const secrets = await listIfAllowed(client, memberSecretsIn(namespace), signal);
    return secrets.map((secret) => ({ cluster: memberNameOf(secret), problem }));
  };
  const args = watcher.spec.template.spec.containers.flatMap((container) => container.args ?? []);
  const follows =
    multicluster ?? args.findLast((arg) => arg.startsWith('--multicluster')) !== '--multicluster=false';
  const misplaced = `its Secret is in ${systemNamespace}, but the reconciler reads ${home}; move it there`;
  const switchedOff = 'the reconciler follows no members; set the chart value multicluster.enabled';
  return {
    settings: { systemNamespace: home, multicluster: follows ? multicluster : false },
    ignored: [
      ...(home === systemNamespace ? [] : await membersIn(systemNamespace, misplaced)),
      ...(follows ? [] : await membersIn(home, switchedOff)),
    ],
  };
}
