import { hasFinalizer } from '../../kube/objects.js';
import {
  classOfGateway,
  GATEWAY_FINALIZER,
  GATEWAY_KIND,
  operatorControllerFor,
} from '../../gateway/objects/names.js';
import type { IngressClass, NginxIngressController } from '../../gateway/objects/types.js';
import { blockerOf } from './blockers.js';
import { controllerPatch, newController } from './controller-object.js';
import type { Observation } from '../../gateway/observation.js';
import { foreignController, isGatewayOwner } from '../../gateway/ownership.js';

export type LifecycleWrite =
  | { type: 'add-finalizer' | 'remove-finalizer' }
  | { type: 'create-controller'; object: object }
  | { type: 'update-controller'; target: NginxIngressController; patch: Record<string, unknown> }
  | { type: 'delete-controller'; target: NginxIngressController }
  | { type: 'delete-class'; target: IngressClass };

/** The writes of full mode, in the order in which they must be made. */
export function planLifecycle(observation: Observation): LifecycleWrite[] {
  const { gateway } = observation;
  const finalized = hasFinalizer(gateway, GATEWAY_FINALIZER);
  if (gateway.metadata.deletionTimestamp) return finalized ? tearDown(observation) : [];
  // The finalizer comes first, so that nothing we make can outlive its gateway unseen.
  return [...(finalized ? [] : [{ type: 'add-finalizer' as const }]), ...buildUp(observation)];
}

function buildUp(observation: Observation): LifecycleWrite[] {
  const { gateway, controller } = observation;
  if (blockerOf(observation) ?? controller?.metadata.deletionTimestamp) return [];
  if (!controller) return [{ type: 'create-controller', object: newController(gateway) }];
  const patch = controllerPatch(gateway, controller, observation.facts.prunedPaths);
  return patch ? [{ type: 'update-controller', target: controller, patch }] : [];
}

function tearDown({ gateway, controller, ingressClass, facts }: Observation): LifecycleWrite[] {
  const release = { type: 'remove-finalizer' as const };
  if (hasFinalizer(gateway, 'orphan')) return [release];
  if (controller) {
    // The garbage collector may have finished orphaning before we look; only the missing reference then tells.
    const owned = controller.metadata.ownerReferences?.some((owner) => isGatewayOwner(owner, controller));
    if (!owned || foreignController(controller, GATEWAY_KIND)) return [release];
    return controller.metadata.deletionTimestamp ? [] : [{ type: 'delete-controller', target: controller }];
  }
  const leftOver =
    ingressClass?.spec?.controller === operatorControllerFor(classOfGateway(gateway)) && !facts.classShared;
  return leftOver ? [{ type: 'delete-class', target: ingressClass }, release] : [release];
}
