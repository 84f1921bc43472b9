import { isStuck, oldPodsAreGone } from '../../gateway/rollout.js';
import { idOf, type ObjectWrite } from '../../gateway/writes.js';
import { recordedRequirements } from './deployment-details.js';
import { accountNameOf, ANNOTATIONS, bindingNameOf, identityLabels, PROXY_ROLE } from './names.js';
import { isSelected, requirementsOf } from './namespaces.js';
import type { RoleBinding, TraefikObservation, WholeDeployment } from './objects.js';
import { change, ensure, independently, ownBindings, remove, wholeOf } from './own-objects.js';

// Traefik reads its namespaces once, at start, and serves nothing if it may not read one of them. So a namespace
// is bound before a pod names it, and unbound after the last such pod has gone.

const ROLE = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: PROXY_ROLE };
const DEFAULT_PROGRESS_DEADLINE_SECONDS = 600;

/** The writes that give the proxy its rights, and the namespaces in which it will have them. */
export function bind(observation: TraefikObservation): { writes: ObjectWrite[]; namespaces: string[] } {
  const bindings = new Map(ownBindings(observation).map((binding) => [binding.metadata.namespace, binding]));
  const refused = new Set(observation.refusals?.map(({ id }) => id));
  const each = (observation.facts.traefik?.namespaces ?? []).map((namespace) => {
    const binding = bindings.get(namespace);
    // A binding's role cannot be changed, so one with another role is made again.
    const writes =
      binding && binding.roleRef.name !== PROXY_ROLE
        ? remove({ kind: 'bindings', object: binding })
        : bindingWrites(observation, namespace, binding);
    const works = binding && grants(observation, binding);
    return { namespace, writes, usable: works || !writes.some((write) => refused.has(idOf(write))) };
  });
  return {
    writes: each.flatMap(({ writes }) => writes),
    namespaces: each.filter(({ usable }) => usable).map(({ namespace }) => namespace),
  };
}

/**
 * Takes the rights away in namespaces that are served no more. `templateIsCurrent`: the pod template names none of
 * them. If the rollout does not finish, they go at its deadline all the same.
 */
export function unbind(
  observation: TraefikObservation,
  templateIsCurrent: boolean,
  now: Date,
): ObjectWrite[] {
  const { deployment } = observation;
  const rolled = !deployment || (templateIsCurrent && (oldPodsAreGone(deployment) || isStuck(deployment)));
  const writes = leaving(observation).flatMap((object) => {
    const deadline = deadlineOf(observation, object);
    if (rolled || deadline <= now.getTime()) return remove({ kind: 'bindings', object });
    if (!Number.isNaN(deadline)) return [];
    // The watcher keeps the deadline, and sees only a binding with our labels.
    const annotations = { [ANNOTATIONS.leavingSince]: now.toISOString() };
    const patch = { metadata: { labels: identityLabels(observation), annotations } };
    return change({ kind: 'bindings', object }, 'leaving', patch, 'start the deadline for removing');
  });
  return independently(writes);
}

/** The same where no rollout is to come, so that there is nothing to wait for. */
export function unbindNow(observation: TraefikObservation): ObjectWrite[] {
  const requirements = recordedRequirements(observation.deployment);
  const writes = leaving(observation).flatMap((object) => {
    // The list of namespaces comes from caches, which may lag behind the Deployment and the bindings.
    const requires: ObjectWrite['requires'] = requirements && {
      kind: 'namespaces',
      name: object.metadata.namespace ?? '',
      objection: (live) =>
        live && isSelected(live, requirements) ? "the gateway's pods still serve that namespace" : undefined,
    };
    return remove({ kind: 'bindings', object }).map((write) => ({ ...write, requires }));
  });
  return independently(writes);
}

export function nextUnbinding(observation: TraefikObservation): number | undefined {
  const deadlines = leaving(observation).map((binding) => deadlineOf(observation, binding));
  const next = Math.min(...deadlines.filter((deadline) => !Number.isNaN(deadline)));
  return Number.isFinite(next) ? next : undefined;
}

function leaving(observation: TraefikObservation): RoleBinding[] {
  const served = new Set(observation.facts.traefik?.namespaces);
  return ownBindings(observation).filter(({ metadata }) => !served.has(metadata.namespace ?? ''));
}

/** NaN until the binding is marked as leaving. */
function deadlineOf({ deployment }: TraefikObservation, { metadata }: RoleBinding): number {
  const seconds = deployment && wholeOf<WholeDeployment>(deployment).spec.progressDeadlineSeconds;
  const since = Date.parse(metadata.annotations?.[ANNOTATIONS.leavingSince] ?? '');
  // The largest value means "no deadline", and rights must not stay for ever.
  return since + Math.min(seconds ?? DEFAULT_PROGRESS_DEADLINE_SECONDS, 3600) * 1000;
}

function bindingWrites(
  observation: TraefikObservation,
  namespace: string,
  current?: RoleBinding,
): ObjectWrite[] {
  const { gateway, facts } = observation;
  const subjects = [{ kind: 'ServiceAccount', name: accountNameOf(gateway), namespace: facts.namespace }];
  const writes = ensure(observation, current, {
    kind: 'bindings',
    name: bindingNameOf(observation),
    namespace,
    fixed: { roleRef: ROLE, subjects },
    finish: (object) =>
      current?.metadata.annotations
        ? { ...object, metadata: { ...(object.metadata as object), annotations: {} } }
        : object,
  });
  // The list of namespaces came through Redis, which must not be able to grant access.
  const requires: ObjectWrite['requires'] = {
    kind: 'namespaces',
    name: namespace,
    objection: (live) =>
      live && isSelected(live, requirementsOf(gateway))
        ? undefined
        : 'the gateway does not select that namespace',
  };
  return writes.map((write) => ({ ...write, requires }));
}

function grants({ gateway, facts }: TraefikObservation, { roleRef, subjects = [] }: RoleBinding): boolean {
  const account = accountNameOf(gateway);
  return (
    roleRef.name === PROXY_ROLE &&
    subjects.some(({ name, namespace }) => name === account && namespace === facts.namespace)
  );
}
