import { KubeClient } from '../kube/client.js';
import type { ProcessConfig } from '../serve/config.js';
import { serve } from '../serve/serve.js';
import { Flag } from '../runtime/flag.js';
import { repeat, runTogether, scoped } from '../runtime/lifecycle.js';
import type { Log } from '../runtime/log.js';
import { findProgram } from '../runtime/programs.js';
import { ControlPlane } from './control-plane.js';
import { freePortFrom } from './free-port.js';
import { NAMESPACE } from './kinds.js';
import { changeHttpPort, HOST_IP, prepareCluster } from './samples.js';
import { runStandIns } from './stand-ins/stand-ins.js';
import { curlCommand, tour } from './tour.js';

export interface DemoOptions {
  exitAfterTour: boolean;
  log: Log;
  say: (line: string) => void;
}

/** Does what the `run` command does, on a private control plane and Redis that end with it. */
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
    options.say(
      'This cluster has no node. A stand-in kubelet runs each Traefik pod as a real process on loopback.',
    );
    options.say("Other stand-ins play kube-proxy, and kubegems' operator with its nginx.");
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
    const nodePort = await tour(client, say, signal);
    if (exitAfterTour) return stop();
    invite(
      dashboard,
      await freePortFrom(nodePort + 1),
      `${findProgram(['kubectl'], config.searchPath) ?? 'kubectl'} --kubeconfig ${plane.kubeconfigFile}`,
      say,
    );
    await keepChanging(client, signal);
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
    (signal) => runStandIns(plane, { log, hostIP: HOST_IP, searchPath: config.searchPath }, signal),
    (signal) =>
      guide(signal).catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error as Error))),
  ]);
}

function invite(dashboard: string, nodePort: number, kubectl: string, say: (line: string) => void): void {
  const patch = JSON.stringify({ spec: { ports: [{ port: 80, nodePort }] } });
  say(`\nDashboard: ${dashboard}`);
  say('\nTry it yourself, in another terminal:');
  say(`  ${kubectl} -n ${NAMESPACE} patch service shop -p '${patch}'`);
  say(`  ${kubectl} get tgw`);
  say(`  ${curlCommand(nodePort)}`);
  say('\nCtrl-C stops everything.');
}

/** Changes a Service now and then, so that the dashboard has work to show. A change that conflicts is dropped. */
function keepChanging(client: KubeClient, signal: AbortSignal): Promise<void> {
  let step = 0;
  return repeat(1500, signal, () =>
    changeHttpPort(client, 'legacy', { port: 8000 + (step++ % 10) }, signal).catch(() => undefined),
  );
}
