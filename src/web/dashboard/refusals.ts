import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { AmbiguousGateway, UnknownGateway } from '../../inspect/locate.js';
import { withDeadline } from '../../runtime/lifecycle.js';
import type { Log } from '../../runtime/log.js';

const REDIS_DEADLINE_MS = 3000;

export const REDIS_AWAY = 'Redis does not answer; /readyz says why';
export const NO_QUEUE = 'this is a dry run, which has no queue';

export function refusal(status: ContentfulStatusCode, message: string): HTTPException {
  return new HTTPException(status, { message });
}

/** For what a page can do without: nothing, if Redis fails or is slow. */
export function ifRedisAnswers<T>(work: Promise<T>): Promise<T | undefined> {
  return withDeadline(work, REDIS_DEADLINE_MS, 'Redis').catch(() => undefined);
}

export function fromRedis<T>(work: Promise<T>): Promise<T> {
  return withDeadline(work, REDIS_DEADLINE_MS, 'Redis').catch(() => Promise.reject(refusal(503, REDIS_AWAY)));
}

export function answerError(error: Error, c: Context, log: Log): Response {
  if (error instanceof UnknownGateway) return c.json({ error: error.message }, 404);
  if (error instanceof AmbiguousGateway) return c.json({ error: error.message }, 409);
  if (error instanceof HTTPException)
    return error.res ? error.getResponse() : c.json({ error: error.message }, error.status);
  log.error(`the dashboard failed: ${error.message}`, { path: c.req.path });
  return c.json({ error: "the dashboard failed; see the watcher's log" }, 500);
}
