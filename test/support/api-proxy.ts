import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { Agent, createServer, request } from 'node:https';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import type { TestCluster } from './cluster.js';

const SELECTED = /\/(tenantgateways|nginxingresscontrollers|services|deployments)\?/;

const HOP_HEADER = /^(:|connection$|keep-alive$|transfer-encoding$)/;
const endToEnd = (headers): any =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADER.test(name)));

export const STATUS_WRITE = /^PATCH .*\/tenantgateways\/[^/]+\/status$/;

/**
 * An HTTPS proxy on loopback in front of a real API server, which can refuse and hold calls and delay
 * watches. A call is matched as "METHOD /path?query". With `selector`, lists and watches show only the
 * gateways with that label, so that several installations can share one cluster. It speaks HTTP/2, as the
 * API server does, unless `http1` is set.
 */
export async function startApiProxy(
  { plane }: TestCluster,
  selector?: string,
  { http1 = false, maxStreams = 1000 } = {},
) {
  const cert = readFileSync(plane.caFile);
  const agent = new Agent({ ca: cert, keepAlive: true });
  const calls: { line: string; at: number; status?: number }[] = [];
  const events: { line: string; type: string; object: any }[] = [];
  const rules = new Set<{ pattern: RegExp; act: (response) => Promise<boolean> | boolean }>();
  let stalling = false;
  const starved = new Set<() => void>();
  let verdictOn: (line: string, event) => 'pass' | 'lose' | 'lag' = () => 'pass';

  function relayWatch(line, answer, response) {
    const end = () => starved.delete(end) && response.end();
    response.flushHeaders();
    if (stalling) return void response.on('close', () => answer.destroy());
    let lagging = false;
    const lines = createInterface({ input: answer }).on('error', () => undefined);
    lines.on('line', (text) => {
      const event = JSON.parse(text);
      const verdict = lagging ? 'lag' : verdictOn(line, event);
      if (verdict === 'lag' && !lagging) starved.add(end);
      lagging = verdict === 'lag';
      if (verdict !== 'pass') return;
      events.push({ line, ...event });
      response.write(`${text}\n`);
    });
    lines.on('close', () => (starved.delete(end), response.end()));
    response.on('close', () => answer.destroy());
  }

  async function relay(incoming, response) {
    const { method, url } = incoming;
    const headers = endToEnd(incoming.headers);
    const call: (typeof calls)[0] = { line: `${method} ${url}`, at: performance.now() };
    const body = await buffer(incoming);
    calls.push(call);
    for (const { pattern, act } of [...rules]) if (pattern.test(call.line) && !(await act(response))) return;
    const path =
      selector && SELECTED.test(url) ? `${url}&labelSelector=${encodeURIComponent(selector)}` : url;
    const outgoing = request({ host: '127.0.0.1', port: plane.ports.api, method, path, headers, agent });
    outgoing.on('error', () => response.destroy());
    const [answer] = await once(outgoing.end(body), 'response');
    call.status = answer.statusCode;
    answer.on('error', () => response.destroy());
    response.writeHead(answer.statusCode, endToEnd(answer.headers));
    if (url.includes('watch=true') && answer.statusCode === 200) relayWatch(call.line, answer, response);
    else answer.pipe(response);
  }

  const key = readFileSync(join(plane.folder, 'apiserver.key'));
  const onRequest = (incoming, response) => relay(incoming, response).catch(() => response.destroy());
  const server = http1
    ? createServer({ cert, key, keepAliveTimeout: 0 }, onRequest)
    : createSecureServer(
        {
          cert,
          key,
          allowHTTP1: true,
          maxSessionMemory: 1000,
          settings: { maxConcurrentStreams: maxStreams },
        },
        onRequest,
      );
  const sockets = new Set<any>();
  const sessions = new Set<any>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.on('session', (session) => sessions.add(session.on('close', () => sessions.delete(session))));
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    port: (server.address() as any).port as number,
    calls: (pattern: RegExp) => calls.filter(({ line }) => pattern.test(line)),
    /** The watch events that got through. */
    events: (pattern: RegExp) => events.filter(({ line }) => pattern.test(line)),

    /** Answers matching calls itself until lifted, or `count` times. `times` tells when each came. */
    refuse(
      pattern: RegExp,
      status: number,
      headers = {},
      { body = 'refused by the test', count = Infinity } = {},
    ) {
      const times: number[] = [];
      const act = (response) => {
        if (times.push(performance.now()) === count) rules.delete(rule);
        response.writeHead(status, headers).end(body);
        return false;
      };
      const rule = { pattern, act };
      rules.add(rule);
      return { times, lift: () => void rules.delete(rule) };
    },

    /** Makes matching calls wait `ms` before they are sent on. */
    slow(pattern: RegExp, ms: number) {
      const rule = { pattern, act: () => delay(ms, true) };
      rules.add(rule);
      return { lift: () => void rules.delete(rule) };
    },

    /** Watches that start before `lift` are answered, but then get no event and no end. */
    stallWatches() {
      stalling = true;
      return { lift: () => void (stalling = false) };
    },

    /** Sends GOAWAY on every HTTP/2 connection, as a server does that sheds load or shuts down. */
    goAway: () => sessions.forEach((session) => session.close()),

    /**
     * Keeps matching calls back. `release` sends them on, even if their caller has gone. `drop` cuts them off
     * instead, so a caller that still lives need not wait for its deadline.
     */
    hold(pattern: RegExp) {
      const waiting: ((forward: boolean) => void)[] = [];
      const act = async (response) => {
        const forward = await new Promise<boolean>((resolve) => waiting.push(resolve));
        if (!forward) response.destroy();
        return forward;
      };
      const rule = { pattern, act };
      const noMore = () => void rules.delete(rule);
      const end = (forward) => () => (noMore(), waiting.forEach((resolve) => resolve(forward)));
      rules.add(rule);
      return { count: () => waiting.length, noMore, release: end(true), drop: end(false) };
    },

    /** `lose` skips one event. `lag` keeps it and all later ones back, until the next call of this. */
    filterWatches(verdict: typeof verdictOn = () => 'pass') {
      verdictOn = verdict;
      // The client resumes from the last event that it got.
      for (const end of starved) end();
    },

    async stop() {
      const closed = once(server, 'close');
      server.close();
      for (const socket of sockets) socket.destroy();
      agent.destroy();
      await closed;
    },
  };
}
