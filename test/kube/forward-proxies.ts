import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';

/**
 * A forward proxy on loopback that wants the login "me:p@ss". It notes where it is asked to connect,
 * and always connects to `targetPort` on loopback instead.
 */
export async function startForwardProxy(scheme: 'http' | 'https' | 'socks5', targetPort: number, tls = {}) {
  const asked: string[] = [];
  const sockets = new Set<any>();
  const own = (socket) => (sockets.add(socket), socket.on('error', () => undefined));
  const relay = (near, destination, greeting) => {
    asked.push(destination);
    near.write(greeting);
    near.pipe(own(connect(targetPort, '127.0.0.1'))).pipe(near);
  };
  const onConnect = ({ url, headers }, near) => {
    if (headers['proxy-authorization'] === `Basic ${btoa('me:p@ss')}`)
      relay(near, url, 'HTTP/1.1 200 OK\r\n\r\n');
    else near.end('HTTP/1.1 407 Who\r\n\r\n');
  };
  const onSocks = async (near) => {
    const next = async (answer?) => (
      answer && near.write(Buffer.from(answer)),
      (await once(near, 'data'))[0]
    );
    await next();
    if (!(await next([5, 2])).includes('me\x04p@ss')) return near.end(Buffer.from([1, 1]));
    const request = await next([1, 0]);
    const address = request.subarray(4, -2);
    const host = request[3] === 3 ? address.subarray(1).toString() : address.toString('hex');
    relay(
      near,
      `${host}:${request.readUInt16BE(request.length - 2)}`,
      Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]),
    );
  };
  const server =
    scheme === 'socks5'
      ? createServer((near) => void onSocks(near).catch(() => near.destroy()))
      : (scheme === 'http' ? createHttpServer() : createHttpsServer(tls)).on('connect', onConnect);
  await once(server.on('connection', own).listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${scheme}://me:p%40ss@127.0.0.1:${(server.address() as any).port}`,
    asked,
    async stop() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), 'close');
    },
  };
}
