import { fileURLToPath } from 'node:url';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import type { FleetState } from '../../telemetry/fleet-state.js';
import { explain } from '../../inspect/explanation.js';
import { checkGateway } from '../../inspect/gateway-check.js';
import { type GatewaySummary, summarize } from '../../inspect/summary.js';
import type { Task } from '../../runtime/lifecycle.js';
import type { Log } from '../../runtime/log.js';
import { actionRoutes } from './actions.js';
import { readActivity } from './activity.js';
import { readGatewayList } from './gateway-list.js';
import { type Access, guards } from './guards.js';
import { forEachGateway } from './in-steps.js';
import { findGateway, syncedClusters } from './lookup.js';
import { readOverview } from './overview.js';
import { editPage, pathPrefixOf } from './path-prefix.js';
import { answerError, refusal } from './refusals.js';
import { Trend } from './trend.js';

const PUBLIC = fileURLToPath(new URL('public', import.meta.url));

export interface DashboardOptions extends Access {
  actions: boolean;
  log: Log;
}

/** The protected routes, and the task that gathers their plots. Mount it after the open routes. */
export function createDashboard(state: FleetState, options: DashboardOptions): { routes: Hono; run: Task } {
  const { actions, log } = options;
  const trend = new Trend(state);
  let board: Promise<Hono> | undefined;
  const routes = new Hono()
    .onError((error, c) => answerError(error, c, log))
    .use(...guards(options))
    .get('/api/gateways', async (c) => {
      const summaries: GatewaySummary[] = [];
      for (const cluster of syncedClusters(state, c.req.query('cluster')))
        await forEachGateway(cluster.cache, (gateway) => summaries.push(summarize(cluster, gateway, state)));
      return c.json(summaries);
    })
    .get('/api/gateways/:name', (c) => {
      const { cluster, gateway } = findGateway(state, c.req.param('name'), c.req.query('cluster'));
      return c.json(explain(cluster, gateway, state));
    })
    .get('/api/gateways/:name/activity', async (c) => {
      const found = findGateway(state, c.req.param('name'), c.req.query('cluster'));
      return c.json({ actions, ...(await readActivity(state, found)) });
    })
    .get('/api/gateways/:name/check', (c) => {
      const { cluster, gateway } = findGateway(state, c.req.param('name'), c.req.query('cluster'));
      return c.json(checkGateway(cluster, gateway));
    })
    .get('/api/overview', async (c) =>
      c.json({ actions, ...(await readOverview(state)), trend: trend.samples }),
    )
    .get('/api/search', async (c) => c.json(await readGatewayList(state, c.req.query())))
    .route('/api', actionRoutes(state, options))
    .all('/queues/*', async (c) => {
      // bull-board is loaded on first use, so that a watcher which never shows it stays small.
      board ??= import('./queue-board.js').then(({ queueBoard }) => queueBoard(state, log));
      return (await board).fetch(c.req.raw, c.env);
    })
    .get('/', async (c, next) => {
      // At `/prefix`, with no slash after it, relative addresses would miss the prefix.
      const prefix = pathPrefixOf(c);
      await next();
      if (prefix) await editPage(c, (html) => html.replace('<head>', `<head><base href="${prefix}/">`));
    })
    .get('/*', serveStatic({ root: PUBLIC }))
    .all('/*', () => {
      throw refusal(404, 'there is no such route; the dashboard is at /');
    });
  return { routes, run: (signal) => trend.run(signal) };
}
