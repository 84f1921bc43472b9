import { addressesOf } from '../../gateway/addresses.js';
import { classOfGateway, ingressControllerFor } from '../../gateway/objects/names.js';
import type { Deployment } from '../../gateway/objects/types.js';
import { isGateway, ownersAfterAdoption } from '../../gateway/ownership.js';
import type { TearDown } from '../../gateway/provider.js';
import { oldPodsAreGone } from '../../gateway/rollout.js';
import type { ObjectWrite } from '../../gateway/writes.js';
import { controllerOf } from '../../kube/objects.js';
import { blockerOf as nginxBlocker } from '../nginx-operator/blockers.js';
import {
  tearDown as tearDownNginx,
  upkeep as nginxUpkeep,
  writesFor as operatorWrites,
} from '../nginx-operator/writes.js';
import { argumentsFor } from './arguments.js';
import { bind, unbind, unbindNow } from './bindings.js';
import { blockerOf, moveBlocker } from './blockers.js';
import { recorded, runsTraefik } from './deployment-details.js';
import { wantedDeployment, wantedScale } from './deployment.js';
import { moveBack } from './move/back.js';
import { finish, finishWith, replaceTemplate, takeOver } from './move/forward.js';
import { accountNameOf } from './names.js';
import type { TraefikObservation } from './objects.js';
import { ensureDeployment } from './overrides.js';
import { change, ensure, independently, isOurs, ownObjects, remove, type Wanted } from './own-objects.js';
import { serviceWrites } from './service.js';
import { stageOf } from './stage.js';

export function writesFor(observation: TraefikObservation, now: Date): ObjectWrite[] {
  const { controller } = observation;
  const stage = stageOf(observation);
  if (!mayWrite(observation)) return stage === 'on-nginx' ? operatorWrites(observation) : [];
  // Taking Traefik away would leave nothing, if nginx could not be started in its place.
  if (stage === 'going-back') return nginxBlocker(observation) ? upkeep(observation) : moveBack(observation);
  if (stage === 'on-nginx') {
    const waits =
      blockerOf(observation) ?? moveBlocker(observation) ?? controller?.metadata.deletionTimestamp;
    return waits ? operatorWrites(observation) : serve(observation, now);
  }
  if (blockerOf(observation)) return upkeep(observation);
  return stage === 'frozen' ? keepServing(observation) : serve(observation, now);
}

/** What is due even while the gateway is blocked: rights must go, and a delete must find our objects. */
export function upkeep(observation: TraefikObservation): ObjectWrite[] {
  if (!mayWrite(observation)) return [];
  const adoptions = ownObjects(observation).flatMap((own) => {
    const ownerReferences = ownersAfterAdoption(observation.gateway, own.object);
    return ownerReferences ? change(own, 'adopt', { metadata: { ownerReferences } }, 'adopt') : [];
  });
  return [...unbindNow(observation), ...independently([...adoptions, ...nginxUpkeep(observation)])];
}

/** Deletes what the gateway controls. After `--cascade=orphan` that is nothing. */
export function tearDown(observation: TraefikObservation): TearDown {
  const { gateway, controller, facts } = observation;
  if (facts.traefik?.unavailable?.lasting === false) return { writes: [], finished: false };
  // Without the rights to do it, we leave this to the garbage collector.
  const own = mayWrite(observation) ? ownObjects(observation) : [];
  const removals = own.filter(({ object }) => isGateway(controllerOf(object), gateway)).flatMap(remove);
  const nginx = controller || stageOf(observation) === 'going-back' ? tearDownNginx(observation) : undefined;
  return { writes: [...removals, ...(nginx?.writes ?? [])], finished: nginx?.finished ?? true };
}

/** A worker compares a snapshot's namespace and image with its own only if that has `settings`. */
function mayWrite({ facts }: TraefikObservation): boolean {
  return Boolean(facts.settings && facts.traefik && !facts.traefik.unavailable);
}

/** The objects of a working gateway, in the order in which they must be written. */
function serve(observation: TraefikObservation, now: Date): ObjectWrite[] {
  const { controller, deployment } = observation;
  const rights = bind(observation);
  const workload = deploymentWrites(observation, rights.namespaces);
  const rolled = workload.length === 0 && deployment !== undefined && oldPodsAreGone(deployment);
  const due = [
    ...unbind(observation, workload.length === 0, now),
    // The class comes first: owning it keeps other gateways from claiming it, and without it Traefik answers 404.
    ...classWrites(observation),
    ...(controller ? takeOver(observation, controller) : []),
    ...accountWrites(observation),
    // A refused binding leaves one namespace out. In a move that would drop traffic, so there it stops everything.
    ...(controller ? rights.writes : independently(rights.writes)),
    ...independently([
      ...gatewayClassWrites(observation, rolled),
      ...serviceWrites(observation),
      ...budgetWrites(observation),
    ]),
    ...workload,
    ...independently(rolled ? formerClasses(observation) : []),
  ];
  if (workload.length === 0)
    return due.every(({ independent }) => independent) ? [...due, ...finish(observation)] : due;
  // A dry run lists this last step too. A worker plans again after each write, and then finds that it must wait.
  const starts = controller && deployment && !recorded(deployment, 'image');
  return starts ? [...due, finishWith(controller)] : due;
}

/** For a gateway whose `spec.traefik` may have been pruned: its pod template stays, and it gains no binding. */
function keepServing(observation: TraefikObservation): ObjectWrite[] {
  const { controller, deployment, gateway } = observation;
  const hasClass = recorded(deployment, 'ingressClass') === classOfGateway(gateway);
  if (controller || !deployment) return upkeep(observation);
  return [
    ...upkeep(observation),
    ...(hasClass ? classWrites(observation) : []),
    ...accountWrites(observation),
    ...independently([
      ...serviceWrites(observation),
      ...ensure(observation, deployment, wantedScale(observation)),
      ...budgetWrites(observation),
    ]),
  ];
}

function deploymentWrites(observation: TraefikObservation, namespaces: string[]): ObjectWrite[] {
  const { controller, deployment, service, facts } = observation;
  const routes = facts.traefik?.missingForRoutes?.length === 0;
  const serving = { namespaces, addresses: addressesOf(service), routes };
  // A reconcile of the operator's that was under way when the move began may have put nginx's image back.
  const forceImage = controller !== undefined && !runsTraefik(deployment);
  const wantedFor = (current: Deployment | undefined): Wanted =>
    wantedDeployment({ ...observation, deployment: current }, serving, forceImage);
  return controller && deployment && !recorded(deployment, 'image')
    ? [replaceTemplate(observation, deployment, wantedFor)]
    : ensureDeployment(observation, wantedFor(deployment), argumentsFor(observation, serving));
}

function classWrites(observation: TraefikObservation): ObjectWrite[] {
  const name = classOfGateway(observation.gateway);
  const atFirst = { spec: { controller: ingressControllerFor(name) } };
  return ensure(observation, observation.ingressClass, { kind: 'ingressClasses', name, atFirst });
}

/** Old pods serve the class that the gateway had before, so it stays until they have gone. */
function formerClasses(observation: TraefikObservation): ObjectWrite[] {
  const className = classOfGateway(observation.gateway);
  return ownObjects(observation)
    .filter(({ kind, object }) => kind === 'ingressClasses' && object.metadata.name !== className)
    .flatMap(remove);
}

function gatewayClassWrites(observation: TraefikObservation, rolled: boolean): ObjectWrite[] {
  const { gateway, gatewayClass, gatewayClasses = [], facts } = observation;
  if (!facts.traefik?.gatewayClassesListed) return [];
  const name = gateway.spec.traefik?.gatewayApi ? classOfGateway(gateway) : undefined;
  const current = gatewayClass && isOurs(gatewayClass, observation) ? gatewayClass : undefined;
  const former = gatewayClasses.filter(
    (object) => rolled && object.metadata.name !== name && isOurs(object, observation),
  );
  const atFirst = { spec: { controllerName: 'traefik.io/gateway-controller' } };
  return [
    ...(name === undefined ? [] : ensure(observation, current, { kind: 'gatewayClasses', name, atFirst })),
    ...former.flatMap((object) => remove({ kind: 'gatewayClasses', object })),
  ];
}

function accountWrites(observation: TraefikObservation): ObjectWrite[] {
  return ensure(observation, observation.account, {
    kind: 'accounts',
    name: accountNameOf(observation.gateway),
  });
}

/** With one replica, a budget would either protect nothing or keep its node from being drained. */
function budgetWrites(observation: TraefikObservation): ObjectWrite[] {
  const { gateway, deployment, budget } = observation;
  const { name } = gateway.metadata;
  // Somebody else's stays and counts, since a pod under two budgets cannot be evicted at all.
  if (budget && !isOurs(budget, observation)) return [];
  if ((gateway.spec.replicas ?? deployment?.spec.replicas ?? 1) < 2)
    return budget ? remove({ kind: 'budgets', object: budget }) : [];
  return ensure(observation, budget, {
    kind: 'budgets',
    name,
    // Older API servers drop this field, so it is not kept up.
    atFirst: { spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' } },
    fixed: { spec: { maxUnavailable: 1, selector: { matchLabels: { app: name } } } },
    finish: (object) => ({ ...object, spec: { ...(object.spec as object), minAvailable: undefined } }),
  });
}
