import { serviceTypeOf } from '../../gateway/objects/names.js';
import type { Service, ServicePort } from '../../gateway/objects/types.js';
import type { Observation, Refusal } from '../../gateway/observation.js';
import { samePorts, withoutZeroValues } from '../../gateway/ports.js';
import type { ObjectWrite } from '../../gateway/writes.js';
import { ownValue } from '../../runtime/own-value.js';
import { recorded } from './deployment-details.js';
import { ANNOTATIONS, kubegemsLabels, PROXY_PORTS, TRAEFIK } from './names.js';
import { change, ensure, recordedKeys } from './own-objects.js';

/** The cache drops this annotation, so it would look missing for ever. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export function serviceWrites(observation: Observation): ObjectWrite[] {
  const { gateway, service } = observation;
  const { name } = gateway.metadata;
  const type = serviceTypeOf(gateway);
  const { extraLabels, extraAnnotations } = gateway.spec.service ?? {};
  const policy = type === 'ClusterIP' ? undefined : trafficPolicyOf(observation);
  const { ports, retries } = service
    ? { ports: portsFor(observation), retries: 0 }
    : portsThatAreFree(observation);
  const writes = ensure(observation, service, {
    kind: 'services',
    name,
    fixed: { metadata: { labels: kubegemsLabels(gateway) }, spec: { type } },
    fromSpec: {
      metadata: {
        labels: extraLabels ?? {},
        annotations: { ...extraAnnotations, [LAST_APPLIED]: undefined },
      },
      spec: { externalTrafficPolicy: policy },
    },
    // The ports and the selector are ours alone: one more entry in either changes where traffic goes.
    finish(object) {
      const spec = object.spec as Service['spec'];
      return {
        ...object,
        spec: { ...spec, selector: { app: name }, ports: samePorts(spec.ports, ports) ? spec.ports : ports },
      };
    },
  });
  if (service || refusedCreates(observation).length === 0) return writes;
  const step = retries > 0 ? `retry ${retries}` : undefined;
  return [...writes.map((write) => ({ ...write, step })), ...saveNodePorts(observation)];
}

/** Where `spec.provider` is missing, `spec.traefik` may have been pruned with it, so a policy that we set stays. */
function trafficPolicyOf({ gateway: { spec }, service }: Observation): string | undefined {
  if (spec.provider === TRAEFIK) return spec.traefik?.externalTrafficPolicy || undefined;
  const wasSet =
    service && ownValue(ownValue(recordedKeys(service), 'spec'), 'externalTrafficPolicy') !== undefined;
  return wasSet ? service.spec.externalTrafficPolicy : undefined;
}

/** `http`, `https` and the spec's ports. One that is not pinned keeps the nodePort that it has, or last had. */
function portsFor(observation: Observation): ServicePort[] {
  const { gateway, service } = observation;
  const pins = (gateway.spec.service?.ports ?? []).map(withoutZeroValues);
  const own = Object.entries(PROXY_PORTS).map(([name, port]): ServicePort => {
    const pin = pins.find((each) => each.name === name);
    // By name, so that during a move one Service fits nginx's pods and Traefik's alike.
    return { protocol: 'TCP', ...pin, name, port: pin?.port || port, targetPort: name };
  });
  const others = pins
    .filter(({ name = '' }) => !Object.hasOwn(PROXY_PORTS, name))
    .map((pin) => ({ targetPort: pin.port, ...pin }));
  const ports = [...own, ...others];
  // The API server refuses a nodePort for this type, pinned or not.
  if (serviceTypeOf(gateway) === 'ClusterIP') return ports.map(withoutNodePort);
  const earlier = service?.spec.ports ?? lastPortsOf(observation);
  return ports.map((port) => {
    const kept = earlier.find(({ name }) => name === port.name)?.nodePort;
    const isFree = kept && !ports.some((each) => each.nodePort === kept && each.protocol === port.protocol);
    return port.nodePort || !isFree ? port : { ...port, nodePort: kept };
  });
}

function withoutNodePort(port: ServicePort): ServicePort {
  return withoutZeroValues({ ...port, nodePort: 0 });
}

/** What a deleted Service had. */
function lastPortsOf({ gateway, deployment }: Observation): Pick<ServicePort, 'name' | 'nodePort'>[] {
  if (gateway.status?.ports?.length) return gateway.status.ports;
  const saved = (recorded(deployment, 'nodePorts') ?? '').matchAll(/([^,=]+)=(\d+)/g);
  return [...saved].map(([, name, nodePort]) => ({ name, nodePort: Number(nodePort) }));
}

/** A quota may still count a deleted Service, and refuse the new one. The status then loses the nodePorts. */
function saveNodePorts(observation: Observation): ObjectWrite[] {
  const { deployment } = observation;
  const text = lastPortsOf(observation)
    .flatMap(({ name, nodePort }) => (nodePort ? `${name}=${nodePort}` : []))
    .join();
  if (!deployment || text === (recorded(deployment, 'nodePorts') ?? '')) return [];
  const patch = { metadata: { annotations: { [ANNOTATIONS.nodePorts]: text } } };
  return [change({ kind: 'deployments', object: deployment }, 'nodePorts', patch, 'save the nodePorts on')];
}

function refusedCreates({ refusals = [] }: Observation): Refusal[] {
  return refusals.filter(({ id }) => id.startsWith('create services'));
}

/**
 * For a new Service, gives up each nodePort that the API server has refused twice: serving on another is better than
 * not serving. Once is too soon, since a deleted Service's ports are freed a moment after it has gone.
 */
function portsThatAreFree(observation: Observation): { ports: ServicePort[]; retries: number } {
  const refusals = refusedCreates(observation);
  const counts: number[] = [];
  const ports = portsFor(observation).map((port, at) => {
    counts[at] = Math.min(
      2,
      refusals.filter(({ message }) => message.includes(`spec.ports[${at}].nodePort`)).length,
    );
    return counts[at] < 2 ? port : withoutNodePort(port);
  });
  return { ports, retries: counts.reduce((sum, count) => sum + count) };
}
