import type { Context } from 'hono';
import { refusal } from './refusals.js';

/** Nothing that could name another host, or end an HTML attribute. */
const PLAIN_PATH = /^(\/[\w.~%@:+,=-]+)*$/;

/** The path that a proxy has stripped from this request, such as `/gateways`. Empty with no such proxy. */
export function pathPrefixOf(c: Context): string {
  // Each proxy in a chain adds its own, the outermost first.
  const parts = (c.req.header('X-Forwarded-Prefix') ?? '').split(',');
  const prefix = parts.map((part) => part.trim().replace(/\/$/, '')).join('');
  if (!PLAIN_PATH.test(prefix))
    throw refusal(
      400,
      'the X-Forwarded-Prefix header is not a plain path; make the proxy send one like /gateways',
    );
  return prefix;
}

/** Changes the text of a response, if it is a page. */
export async function editPage(c: Context, edit: (html: string) => string): Promise<void> {
  if (c.res.status !== 200 || !c.res.headers.get('Content-Type')?.startsWith('text/html')) return;
  c.res = new Response(edit(await c.res.text()), c.res);
  c.res.headers.delete('Content-Length');
}
