import { serviceTypeOf } from '../../gateway/objects/names.js';
import type { Service, ServicePort } from '../../gateway/objects/types.js';
import type { Observation } from '../../gateway/observation.js';
import { samePorts, withoutZeroValues } from '../../gateway/ports.js';
import type { ObjectWrite } from '../../gateway/writes.js';
import { ownValue } from '../../runtime/own-value.js';
import { kubegemsLabels, PROXY_PORTS, TRAEFIK } from './names.js';
import { ensure, recordedKeys } from './own-objects.js';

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
  return retries > 0 ? writes.map((write) => ({ ...write, step: `retry ${retries}` })) : writes;
}

/** Where `spec.provider` is missing, `spec.traefik` may have been pruned with it, so a policy that we set stays. */
function trafficPolicyOf({ gateway: { spec }, service }: Observation): string | undefined {
  if (spec.provider === TRAEFIK) return spec.traefik?.externalTrafficPolicy || undefined;
  const wasSet =
    service && ownValue(ownValue(recordedKeys(service), 'spec'), 'externalTrafficPolicy') !== undefined;
  return wasSet ? service.spec.externalTrafficPolicy : undefined;
}

/** `http`, `https` and the spec's ports. One that is not pinned keeps the nodePort that it has, or last had. */
function portsFor({ gateway, service }: Observation): ServicePort[] {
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
  const earlier =
    serviceTypeOf(gateway) === 'ClusterIP' ? [] : (service?.spec.ports ?? gateway.status?.ports ?? []);
  return ports.map((port) => {
    const kept = earlier.find(({ name }) => name === port.name)?.nodePort;
    const isFree = kept && !ports.some(({ nodePort }) => nodePort === kept);
    return port.nodePort || !isFree ? port : { ...port, nodePort: kept };
  });
}

/**
 * For a new Service, gives up each nodePort that the API server has refused twice: serving on another is better than
 * not serving. Once is too soon, since a deleted Service's ports are freed a moment after it has gone.
 */
function portsThatAreFree(observation: Observation): { ports: ServicePort[]; retries: number } {
  const refusals = observation.refusals?.filter(({ id }) => id.startsWith('create services')) ?? [];
  const counts: number[] = [];
  const ports = portsFor(observation).map((port, at) => {
    counts[at] = Math.min(
      2,
      refusals.filter(({ message }) => message.includes(`spec.ports[${at}].nodePort`)).length,
    );
    return counts[at] < 2 ? port : { ...port, nodePort: undefined };
  });
  return { ports, retries: counts.reduce((sum, count) => sum + count) };
}
