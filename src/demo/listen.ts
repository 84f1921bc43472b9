import { once } from 'node:events';
import type { AddressInfo, Server, Socket } from 'node:net';

export interface Listener {
  port: number;
  /** Takes no new connection, and lets the open ones finish. */
  drain: () => void;
  /** Also cuts the open connections. */
  stop: () => void;
}

/** Port 0 takes any free port. */
export async function listen(server: Server, port = 0, host = '127.0.0.1'): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  await once(server.listen(port, host), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    drain: () => void server.close(),
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
