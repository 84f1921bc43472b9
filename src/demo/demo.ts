import { KubeClient } from '../kube/client.js';
import type { ProcessConfig } from '../serve/config.js';
import { serve } from '../serve/serve.js';
import { Flag } from '../runtime/flag.js';
import { repeat, runTogether, scoped } from '../runtime/lifecycle.js';
import type { Log } from '../runtime/log.js';
import { findProgram } from '../runtime/programs.js';
import { ControlPlane } from './control-plane.js';
import { changeHttpPort, NAMESPACE, prepareCluster } from './samples.js';
import { runStandIns } from './stand-ins/stand-ins.js';
import { tour } from './tour.js';

export interface DemoOptions {
  exitAfterTour: boolean;
  log: Log;
  say: (line: string) => void;
}

/** `run` on a control plane and a Redis of its own, which end with it. */
export async function runDemo(
  config: ProcessConfig,
  options: DemoOptions,
  signal: AbortSignal,
): Promise<void> {
  options.say('Starting a private etcd and kube-apiserver. Your own cluster is not touched.');
  const plane = await ControlPlane.start({ searchPath: config.searchPath }, signal);
  const client = new KubeClient(plane.kubeconfig);
  try {
    await prepareCluster(client, signal);
    options.say('Starting gateway-reconciler on a private Redis.');
    options.say('No kubelet runs here, so a stand-in plays the nginx operator and its pods.');
    await scoped(signal, (scope, stop) => play(plane, client, config, options, scope, stop));
  } finally {
    client.close();
    await plane.stop();
  }
}

function play(
  plane: ControlPlane,
  client: KubeClient,
  config: ProcessConfig,
  { exitAfterTour, log, say }: DemoOptions,
  parent: AbortSignal,
  stop: () => void,
): Promise<void> {
  const listening = new Flag();
  let dashboard = '';
  const onListening = (url: string): void => {
    dashboard = url;
    listening.set(true);
  };
  const guide = async (signal: AbortSignal): Promise<void> => {
    await listening.untilSet(signal);
    await tour(client, say, signal);
    if (exitAfterTour) return stop();
    invite(
      dashboard,
      `${findProgram(['kubectl'], config.searchPath) ?? 'kubectl'} --kubeconfig ${plane.kubeconfigFile}`,
      say,
    );
    await keepTrafficGoing(client, signal);
  };
  const own = { kubeconfig: plane.kubeconfig, redis: undefined, redisPrefix: 'demo', dryRun: false };
  const cluster = {
    namespace: NAMESPACE,
    systemNamespace: NAMESPACE,
    multicluster: false,
    allowUnsafeKubeconfigs: false,
  };
  return runTogether(parent, [
    (signal) =>
      serve(
        { ...config, ...own, ...cluster, mode: 'full' },
        { watch: true, work: true, log, onListening },
        signal,
      ),
    (signal) => runStandIns(plane, { log, hostIP: '127.0.0.1', searchPath: config.searchPath }, signal),
    (signal) =>
      guide(signal).catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error as Error))),
  ]);
}

function invite(dashboard: string, kubectl: string, say: (line: string) => void): void {
  const patch = '[{"op":"replace","path":"/spec/ports/0/nodePort","value":30082}]';
  say(`\nDashboard: ${dashboard}`);
  say('\nTry it yourself, in another terminal:');
  say(`  ${kubectl} -n ${NAMESPACE} patch service shop --type json -p '${patch}'`);
  say(`  ${kubectl} get tgw`);
  say('\nCtrl-C stops everything.');
}

/** So that the dashboard has something to show. A change that loses a race with the user is simply dropped. */
function keepTrafficGoing(client: KubeClient, signal: AbortSignal): Promise<void> {
  let step = 0;
  return repeat(1500, signal, () =>
    changeHttpPort(client, 'canary', { port: 8000 + (step++ % 10) }, signal).catch(() => undefined),
  );
}
