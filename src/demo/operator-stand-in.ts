import { Supervisor } from '../runtime/supervisor.js';
import { type Collections, collectionsIn } from '../gateway/objects/collections.js';
import { classOfController } from '../gateway/objects/names.js';
import type { NginxIngressController } from '../gateway/objects/types.js';
import type { KubeClient } from '../kube/client.js';
import { setFinalizer } from '../kube/finalizers.js';
import { Informer } from '../kube/informer.js';
import type { Collection, KubeObject } from '../kube/objects.js';
import { messageOf } from '../runtime/errors.js';
import type { Log } from '../runtime/log.js';
import {
  canRun,
  classFor,
  deploymentFor,
  podFor,
  podStatusFor,
  replicasFor,
  serviceFor,
} from './stand-in-objects.js';

const FINALIZER = 'nginxingresscontroller.networking.kubegems.io/finalizer';
const MAX_PODS = 10;

/**
 * A stand-in, for the demo and the tests: it plays kubegems' ingress-nginx-operator, and the kubelet,
 * load balancer and garbage collector that a bare API server lacks. No nginx runs.
 */
export class OperatorStandIn {
  readonly #kinds: Collections;

  constructor(
    private readonly client: KubeClient,
    namespace: string,
    private readonly log: Log,
  ) {
    this.#kinds = collectionsIn(namespace);
  }

  /** Like the operator, it watches only its own kind. */
  async run(signal: AbortSignal): Promise<void> {
    const { client, log } = this;
    const controllers = new Informer(client, this.#kinds.controllers, { log, need: 'required' });
    const work = new Supervisor<unknown>({
      run: async (name, _version, scope) => {
        const controller = controllers.get(name);
        if (controller?.metadata.deletionTimestamp) await this.#remove(controller, scope);
        else if (controller) await this.#deploy(controller, scope);
      },
      onFailure: (gateway, error) => log.debug(`operator stand-in: ${messageOf(error)}`, { gateway }),
    });
    controllers.changes.add(({ current }) => {
      if (current)
        work.start(current.metadata.name, [
          current.metadata.uid,
          current.metadata.deletionTimestamp,
          current.spec,
        ]);
    });
    await controllers.run(signal).finally(() => work.close());
  }

  async #deploy(controller: NginxIngressController, signal: AbortSignal): Promise<void> {
    const { client } = this;
    const { controllers, services, deployments, ingressClasses } = this.#kinds;
    const { name } = controller.metadata;
    const unconditional = { metadata: { name } };
    await setFinalizer(client, controllers, controller, { finalizer: FINALIZER, present: true }, signal);
    await this.#upsert(ingressClasses, classOfController(controller), () => classFor(controller), signal);
    const service = await this.#upsert(
      services,
      name,
      (old) => serviceFor(controller, old?.spec.ports),
      signal,
    );
    if (service.spec.type === 'LoadBalancer') {
      const ip = `192.0.2.${(Number.parseInt(service.metadata.uid.slice(0, 2), 16) % 250) + 1}`; // Reserved for examples.
      await client.patch(
        services,
        unconditional,
        { status: { loadBalancer: { ingress: [{ ip }] } } },
        signal,
        'status',
      );
    }
    await this.#upsert(deployments, name, () => deploymentFor(controller), signal);
    const replicas = replicasFor(controller);
    await this.#scalePods(controller, replicas, signal);
    const available = canRun(controller) ? replicas : 0;
    const status = { replicas, readyReplicas: available, availableReplicas: available };
    await client.patch(deployments, unconditional, { status }, signal, 'status');
    await client.patch(controllers, unconditional, { status: { deployed: true } }, signal, 'status');
  }

  async #remove(controller: NginxIngressController, signal: AbortSignal): Promise<void> {
    const { controllers, services, deployments, ingressClasses } = this.#kinds;
    const { name } = controller.metadata;
    await this.#scalePods(controller, 0, signal);
    await this.#delete(services, name, signal);
    await this.#delete(deployments, name, signal);
    await this.#delete(ingressClasses, classOfController(controller), signal);
    await setFinalizer(
      this.client,
      controllers,
      controller,
      { finalizer: FINALIZER, present: false },
      signal,
    );
  }

  async #scalePods(controller: NginxIngressController, replicas: number, signal: AbortSignal): Promise<void> {
    const { pods } = this.#kinds;
    const app = controller.metadata.name;
    for (const pod of await this.client.list({ ...pods, labelSelector: `app=${app}` }, signal)) {
      await this.client.delete(pods, pod, signal);
    }
    for (let index = 0; index < Math.min(replicas, MAX_PODS); index++) {
      const pod = await this.client.create(pods, podFor(controller, `${app}-${index}`), signal);
      await this.client.patch(pods, pod, { status: podStatusFor(controller) }, signal, 'status');
    }
  }

  async #upsert<T extends KubeObject>(
    collection: Collection<T>,
    name: string,
    build: (old: T | undefined) => Record<string, object>,
    signal: AbortSignal,
  ): Promise<T> {
    const old = await this.client.get(collection, name, signal);
    return old
      ? this.client.patch(collection, old, build(old), signal)
      : this.client.create(collection, build(old), signal);
  }

  async #delete(collection: Collection, name: string, signal: AbortSignal): Promise<void> {
    const object = await this.client.get(collection, name, signal);
    if (object) await this.client.delete(collection, object, signal);
  }
}
