import { connect, createServer, type Socket } from 'node:net';
import type { V1ServicePort } from '@kubernetes/client-node';
import type { Informer } from '../../kube/informer.js';
import { messageOf } from '../../runtime/errors.js';
import { onAbort, untilAborted } from '../../runtime/lifecycle.js';
import { Supervisor } from '../../runtime/supervisor.js';
import type { Service } from '../kinds.js';
import { listen } from '../listen.js';
import { localPort, type Node } from './container.js';
import type { PodRunner } from './pod-runner.js';

/** A real kube-proxy hears of a deleted pod late too, which is why a proxy must go on accepting after SIGTERM. */
const LAG_MS = 200;

/** A stand-in for kube-proxy. It forwards each TCP nodePort to the Service's ready pods, in turn. */
export async function runKubeProxy(
  { hostIP, log }: Node,
  services: Informer<Service>,
  runners: Map<string, PodRunner>,
  signal: AbortSignal,
): Promise<void> {
  const routes = new Map<number, { service: Service; port: V1ServicePort }>();
  let turn = 0;
  const pickBackend = (nodePort: number): number | undefined => {
    const route = routes.get(nodePort);
    const backends = route ? backendsOf(route.service, route.port, runners) : [];
    return backends[turn++ % backends.length];
  };
  const listeners = new Supervisor<number>({
    async run(_key, nodePort, wanted) {
      const server = createServer({ allowHalfOpen: true }, (socket) =>
        forward(socket, pickBackend(nodePort)),
      );
      const listener = await listen(server, nodePort, hostIP);
      server.once('close', onAbort(signal, listener.stop));
      await untilAborted(wanted);
      listener.drain();
    },
    onFailure: (nodePort, error) =>
      log.warn(`stand-in kube-proxy, nodePort ${nodePort}: ${messageOf(error)}`),
  });
  services.changes.add(({ old, current }) => {
    for (const { nodePort } of nodePortsOf(old))
      if (routes.get(nodePort)?.service === old) routes.delete(nodePort);
    for (const port of nodePortsOf(current))
      if (current) routes.set(port.nodePort, { service: current, port });
    for (const { nodePort } of [...nodePortsOf(old), ...nodePortsOf(current)]) {
      if (routes.has(nodePort)) listeners.start(String(nodePort), nodePort);
      else void listeners.stop(String(nodePort));
    }
  });
  await untilAborted(signal);
  await listeners.close();
}

function nodePortsOf(service?: Service): (V1ServicePort & { nodePort: number })[] {
  return (service?.spec?.ports ?? []).flatMap(({ nodePort, ...port }) =>
    nodePort && port.protocol === 'TCP' ? { ...port, nodePort } : [],
  );
}

function backendsOf({ spec }: Service, port: V1ServicePort, runners: Map<string, PodRunner>): number[] {
  const selector = Object.entries(spec?.selector ?? {});
  return [...runners.values()].flatMap(({ pod, container, ready, deletedAt }) => {
    const selected =
      selector.length > 0 && selector.every(([key, value]) => pod.metadata.labels?.[key] === value);
    if (!selected || !container || !ready || performance.now() > deletedAt + LAG_MS) return [];
    return localPort(container, pod, port.targetPort ?? port.port) ?? [];
  });
}

function forward(client: Socket, port: number | undefined): void {
  client.on('error', () => undefined); // "close" follows.
  if (port === undefined) return void client.resetAndDestroy();
  const backend = connect({ port, host: '127.0.0.1', allowHalfOpen: true });
  backend.on('error', () => client.destroy());
  client.once('close', () => backend.destroy());
  client.pipe(backend).pipe(client);
}
