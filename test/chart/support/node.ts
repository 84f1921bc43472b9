import { connect } from 'node:net';
import { Redis } from 'ioredis';
import { freePort } from '../../../src/demo/free-port.js';
import { newScope, repeat } from '../../../src/runtime/lifecycle.js';
import { startProgram } from '../../../src/runtime/programs.js';
import { program } from '../../support/programs.js';
import { sumOf } from '../../support/prometheus.js';
import { NEVER, until } from '../../support/wait.js';
import { localProcessFor } from './container.js';
import { RELEASE, SYSTEM, systemKind } from './helm.js';

const PODS = systemKind('v1', 'Pod');

/**
 * Lets Helm wait for real rollouts and hooks with no container engine. The real controller manager makes the
 * pods; this plays scheduler and kubelet, running each as a process, probing it and reporting its status.
 * It restarts nothing, so a crash fails the rollout.
 */
export async function startNode(cluster) {
  const manager = startProgram(program('kube-controller-manager'), [
    `--kubeconfig=${cluster.kubeconfig}`,
    '--secure-port=0',
    '--leader-elect=false',
    '--controllers=deployment,replicaset,job,garbagecollector',
  ]);
  const redisPort = await freePort();
  const pods: any[] = [];
  const ready = (component) => pods.filter((pod) => pod.component === component && pod.ready && !pod.leaving);
  const portOfService = (name) =>
    name === `${RELEASE}-redis` ? redisPort : ready(name.replace(`${RELEASE}-`, ''))[0].port;
  const node = {
    /** Every pod that has ever run. */
    pods,
    ready,
    askValkey(password, ...command: [string, ...string[]]) {
      const options = { password, retryStrategy: () => null, enableReadyCheck: false, protocol: 2 as const };
      const client = new Redis(redisPort, '127.0.0.1', options).on('error', () => undefined);
      return client.call(...command).finally(() => client.disconnect());
    },
    /** While set, a pod that is told to go keeps running. */
    slowToStop: false,
    output: () => pods.map((pod) => pod.output).join('\n'),
    untilReady: (component, count) =>
      until(`${count} ready ${component} pods`, () => ready(component).length === count && ready(component)),
    async stop() {
      scope.abort();
      await loop;
      await Promise.all([manager, ...pods.map((pod) => pod.process)].map((each) => each.stop('SIGKILL')));
    },
  };

  async function start(object) {
    const { name, uid, labels } = object.metadata;
    const component = labels['app.kubernetes.io/component'];
    const fixedPort = component === 'redis' ? redisPort : undefined;
    const { argv, env, port } = await localProcessFor(cluster, object, portOfService, fixedPort);
    const binding = { ...PODS, kind: 'Binding', plural: `pods/${name}/binding` };
    await cluster.client.create(binding, { metadata: { name }, target: { name: 'test-node' } }, NEVER);
    const get = (path, init = {}) =>
      fetch(`http://127.0.0.1:${port}${path}`, { signal: AbortSignal.timeout(30_000), ...init });
    const metric = async (metric) => sumOf(await (await get('/metrics')).text(), metric);
    const process = startProgram(argv[0], argv.slice(1), env);
    const pod: any = { name, uid, component, spec: object.spec, port, process, get, metric, output: '' };
    void process.exited.then((code) => (pod.exitCode = code));
    pods.push(pod);
  }

  async function tend(object, pod) {
    const report = (status) =>
      cluster.client.patch(PODS, { metadata: { name: pod.name } }, { status }, NEVER, 'status');
    pod.output = withTail(pod.output, pod.process.output());
    if (pod.exitCode !== undefined) {
      pod.ready = false;
      await (object.metadata.deletionTimestamp
        ? cluster.kubectl(['delete', 'pod', pod.name, '-n', SYSTEM, '--force', '--wait=false'])
        : object.spec.restartPolicy === 'Never' && report({ phase: pod.exitCode ? 'Failed' : 'Succeeded' }));
    } else if (object.metadata.deletionTimestamp) {
      if (!node.slowToStop && !pod.leaving) pod.leaving = pod.process.stop();
    } else if (!pod.ready && (await passesProbes(pod))) {
      pod.ready = true;
      await report({ phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] });
    }
  }

  const scope = newScope();
  const loop = repeat(300, scope.signal, async () => {
    for (const object of await cluster.client.list(PODS, NEVER)) {
      const pod = pods.find(({ uid }) => uid === object.metadata.uid);
      // A pod may go at any moment, and the next round tries again.
      await (pod ? tend(object, pod) : start(object)).catch((error) => {
        if (process.env.SHOW_LOGS) console.log(object.metadata.name, error.message);
      });
    }
  });
  return node;
}

async function passesProbes({ spec, port, get }) {
  const [{ startupProbe, livenessProbe, readinessProbe, ports }] = spec.containers;
  if (!readinessProbe) return false;
  for (const { httpGet, tcpSocket } of [startupProbe, livenessProbe, readinessProbe].filter(Boolean)) {
    if ((httpGet ?? tcpSocket).port !== ports[0].name) return false;
    if (!(httpGet ? (await get(httpGet.path)).ok : await accepts(port))) return false;
  }
  return true;
}

function accepts(port) {
  return new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(socket.destroy()));
    socket.on('error', () => resolve(false));
  });
}

/** A program keeps only the end of its output. */
function withTail(seen, tail) {
  return seen.endsWith(tail) ? seen : seen + tail;
}
