import type { ObjectWrite } from '../../../gateway/writes.js';
import type { NginxIngressController } from '../../nginx-operator/objects.js';

/**
 * Makes the operator leave the gateway's objects alone. It refuses the type ClusterIP before it touches anything.
 * When its object is deleted it deletes the class named there, so that gets a name that nothing uses.
 */
export function park(controller: NginxIngressController): ObjectWrite {
  return {
    type: 'patch',
    kind: 'controllers',
    step: 'park',
    target: controller,
    patch: { spec: { ingressClass: unusedClassOf(controller), service: { type: 'ClusterIP' } } },
    description:
      'make the operator let go: give the NginxIngressController the type ClusterIP and an unused class',
    event: {
      reason: 'MigrationStarted',
      message: 'Moving to Traefik. The operator changes this gateway no more.',
    },
  };
}

export function isParked(controller: NginxIngressController): boolean {
  return (
    controller.spec.ingressClass === unusedClassOf(controller) &&
    controller.spec.service?.type === 'ClusterIP'
  );
}

function unusedClassOf({ metadata }: NginxIngressController): string {
  return `${metadata.name}.moved.gateway-reconciler.dev`;
}
