import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { HonoAdapter } from '@bull-board/hono';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import type { FleetState } from '../../telemetry/fleet-state.js';
import type { Log } from '../../runtime/log.js';
import { answerError, fromRedis, NO_QUEUE, refusal } from './refusals.js';

const BASE_PATH = '/queues';
const WEB_FONTS = /<link[^>]*fonts\.googleapis\.com[^>]*>/g;

/** bull-board, read-only, with one queue for each cluster that is in the fleet at the time of a request. */
export function queueBoard(state: FleetState, log: Log): Hono {
  const serverAdapter = new HonoAdapter(serveStatic).setBasePath(BASE_PATH);
  const board = createBullBoard({
    queues: [],
    serverAdapter,
    options: {
      uiConfig: {
        boardTitle: 'Queues',
        miscLinks: [{ text: 'Back to the dashboard', url: '/' }],
        hideDocsLink: true,
        hideRedisDetails: true,
        showWorkers: false,
      },
    },
  });
  const adapters = (): BullMQAdapter[] =>
    state
      .clusters()
      .flatMap(({ name, queue }) =>
        queue
          ? new BullMQAdapter(queue.bull, { readOnlyMode: true, prefix: `${name}.`, displayName: name })
          : [],
      );
  return new Hono()
    .onError((error, c) => answerError(error, c, log))
    .use(async (c, next) => {
      if (!state.boards) throw refusal(409, NO_QUEUE);
      if (c.req.method !== 'GET' && c.req.method !== 'HEAD')
        throw refusal(405, "the queue inspector is read-only; use the dashboard's actions");
      board.replaceQueues(adapters());
      await (c.req.path.startsWith(`${BASE_PATH}/api/`) ? fromRedis(next()) : next());
      // Its page asks a CDN for fonts. Ours must work, and stay private, with no internet.
      if (c.res.headers.get('Content-Type')?.startsWith('text/html'))
        c.res = new Response((await c.res.text()).replace(WEB_FONTS, ''), c.res);
    })
    .get(`${BASE_PATH}/`, (c) => c.redirect(BASE_PATH))
    .route(BASE_PATH, serverAdapter.registerPlugin());
}
