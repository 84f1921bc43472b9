import type { Informer } from '../../kube/informer.js';
import { messageOf } from '../../runtime/errors.js';
import { untilAborted } from '../../runtime/lifecycle.js';
import { Supervisor } from '../../runtime/supervisor.js';
import { KINDS, type Service } from '../kinds.js';
import type { Node } from './container.js';

/** A stand-in for a cloud's load balancer. Its addresses are reserved for documentation, and nothing answers there. */
export async function runLoadBalancer(
  { client, log }: Node,
  services: Informer<Service>,
  signal: AbortSignal,
): Promise<void> {
  let assigned = 0;
  const work = new Supervisor<string>({
    async run(name, _version, scope) {
      const service = services.get(name);
      if (service?.spec?.type !== 'LoadBalancer' || service.status?.loadBalancer?.ingress?.length) return;
      const ingress = [{ ip: `192.0.2.${(assigned++ % 254) + 1}` }];
      await client.patch(KINDS.services, service, { status: { loadBalancer: { ingress } } }, scope, 'status');
    },
    onFailure: (gateway, error) => log.debug(`stand-in load balancer: ${messageOf(error)}`, { gateway }),
  });
  services.changes.add(
    ({ current }) => current && work.start(current.metadata.name, current.metadata.resourceVersion),
  );
  await untilAborted(signal);
  await work.close();
}
