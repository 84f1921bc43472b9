import { Hono } from 'hono';
import type { FleetState, WatchedCluster } from '../../telemetry/fleet-state.js';
import { LOCAL_CLUSTER } from '../../clusters/members.js';
import { POLICIES, type TenantPolicy } from '../../tenants/policy.js';
import type { Snapshot } from '../../worker/snapshot.js';
import type { WorkQueue } from '../../queue/work-queue.js';
import type { Log } from '../../runtime/log.js';
import { findCluster, findGateway, type FoundGateway, requestFor } from './lookup.js';
import { fromRedis, NO_QUEUE, refusal } from './refusals.js';

export function actionRoutes(state: FleetState, { actions, log }: { actions: boolean; log: Log }): Hono {
  return new Hono()
    .post('/*', (_, next) => {
      if (!actions) throw refusal(403, 'actions are off; start the watcher with --dashboard-actions');
      return next();
    })
    .post('/gateways/:name/reconcile', async (c) => {
      const name = c.req.param('name');
      const found = findGateway(state, name, c.req.query('cluster'));
      await reconcileNow(state, found);
      log.info('the dashboard asked for a reconcile', { cluster: found.cluster.name, gateway: name });
      return c.json({ queued: true }, 202);
    })
    .post('/clusters/:name/:verb{(?:pause|resume)}', async (c) => {
      const cluster = findCluster(state, c.req.param('name'));
      const { bull } = queueOf(cluster);
      const paused = c.req.param('verb') === 'pause';
      await fromRedis(paused ? bull.pause() : bull.resume());
      log.info(`the dashboard ${paused ? 'paused' : 'resumed'} the queue`, { cluster: cluster.name });
      return c.json({ paused });
    });
}

async function reconcileNow(state: FleetState, { cluster, gateway }: FoundGateway): Promise<void> {
  const { metadata, spec } = gateway;
  const queue = queueOf(cluster);
  const tenantRate = policyOf(state, spec.tenant)?.spec?.rateLimit;
  if (state.isPaused(spec.tenant))
    throw refusal(409, `the tenant ${spec.tenant} is paused; set spec.paused to false in its TenantPolicy`);
  const observation = cluster.cache.observe(metadata.name);
  if (!observation) return;
  const snapshot: Snapshot = { observation, cause: 'manual', dueSince: Date.now(), tenantRate };
  const request = requestFor(cluster, metadata.name);
  await fromRedis(queue.add([{ request, snapshot, priority: 1, promote: true }]));
}

/** Refuses until policies are listed: a reconcile could break a pause that we have not seen. */
function policyOf(state: FleetState, tenant: string): TenantPolicy | undefined {
  const { members } = findCluster(state, LOCAL_CLUSTER).cache.informerSet;
  const policies = members.find(({ collection }) => collection === POLICIES);
  if (!policies?.synced && !policies?.unavailable)
    throw refusal(503, 'tenant policies are not listed yet; try again in a moment');
  return policies.get(tenant);
}

function queueOf({ queue }: WatchedCluster): WorkQueue {
  if (!queue) throw refusal(409, NO_QUEUE);
  return queue;
}
