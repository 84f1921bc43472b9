import {
  type ClientHttp2Session,
  connect,
  constants,
  type IncomingHttpHeaders,
  type IncomingHttpStatusHeader,
  type Settings,
} from 'node:http2';
import type { Socket } from 'node:net';
import { type HttpRequest, type Link, type Receiver, Silence } from './link.js';

const PING_AFTER_SECONDS = 2;
/** Less than the Lease's renew deadline, so that a leader can renew over a new connection in time. */
const DEAD_AFTER_SECONDS = 8;
/** The default of 64 KiB would make a large list wait for a round trip after every 64 KiB. */
const WINDOW_BYTES = 4 * 2 ** 20;
/** A connection has only so many stream ids, and a busy worker can use them up in months. */
const LAST_STREAM_ID = 2 ** 30;

const ignore = (): void => undefined;

/** One HTTP/2 connection. A PING, which is no API request, tells a dead connection from a slow server. */
export class Http2Link implements Link {
  /** Resolves once the server has sent its settings, which say how many requests it takes at once. */
  readonly ready: Promise<void>;
  readonly #session: ClientHttp2Session;
  readonly #receivers = new Map<Receiver, HttpRequest>();
  readonly #watchdog = setInterval(() => this.#checkLife(), 1000).unref();
  #failToOpen: ((cause: Error) => void) | undefined;
  #maxStreams = 0;
  #bytesRead = 0;
  #quietSeconds = 0;
  #closed = false;

  constructor(
    server: URL,
    private readonly socket: Socket,
    private readonly onClose: (cause: Error) => void,
  ) {
    this.#session = connect(server.origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
      // In megabytes. Request bodies that wait to be sent count too, and a gateway can be over 1 MB.
      maxSessionMemory: 1000,
    });
    this.#session.on('error', (error: Error) => this.close(error));
    this.#session.on('close', () => this.close(new Error('it closed the connection')));
    this.#session.on('connect', () => this.#session.setLocalWindowSize(2 * WINDOW_BYTES));
    this.ready = new Promise((resolve, reject) => {
      this.#failToOpen = reject;
      this.#session.on('remoteSettings', ({ maxConcurrentStreams = Infinity }: Settings) => {
        this.#maxStreams = Math.max(1, maxConcurrentStreams);
        if (this.#receivers.size === 0) this.#session.unref();
        resolve();
      });
    });
  }

  /** After a GOAWAY the session is closed to new requests, while those under way go on. */
  get hasRoom(): boolean {
    return !this.#session.closed && !this.#session.destroyed && this.#receivers.size < this.#maxStreams;
  }

  start(request: HttpRequest, receiver: Receiver): () => void {
    const { method, path, headers, body } = request;
    const stream = this.#session.request(
      { ':method': method, ':path': path, ...headers },
      { endStream: body === undefined },
    );
    if (this.#receivers.set(receiver, request).size === 1) this.#session.ref();
    if ((stream.id ?? 0) > LAST_STREAM_ID) this.#session.close();
    let answered = false;
    let over = false;
    // Node emits "end" for a stream that was cut short, too.
    const finish = (): void => {
      if (over) return;
      over = true;
      if (answered && !stream.rstCode && stream.readableEnded) receiver.end();
      else receiver.fail(new Error('it broke off the request'));
    };
    const answer = (head: IncomingHttpHeaders & IncomingHttpStatusHeader): void => {
      answered = true;
      receiver.answer(head[':status'] ?? 0, head['retry-after'], stream);
    };
    stream.on('response', answer).on('error', receiver.fail).on('end', finish).on('close', finish);
    if (body !== undefined) stream.end(body);
    return () => {
      this.#receivers.delete(receiver);
      if (this.#receivers.size === 0) this.#session.unref();
      if (!over) stream.close(constants.NGHTTP2_CANCEL);
      over = true;
      // Node keeps a finished stream until a full garbage collection, and with it all that its listeners hold.
      stream.off('response', answer).off('error', receiver.fail).off('end', finish).off('close', finish);
      stream.removeAllListeners('data').on('error', ignore);
    };
  }

  close(cause: Error): void {
    if (this.#closed) return;
    this.#closed = true;
    clearInterval(this.#watchdog);
    this.#failToOpen?.(cause);
    this.onClose(cause);
    for (const receiver of this.#receivers.keys()) receiver.fail(cause);
    this.#session.destroy();
    // The session would wait for its last frame to leave, which on a dead connection it never does.
    this.socket.destroy();
  }

  /** Node sends no PING after a GOAWAY. So watches move to another connection, and requests keep their deadlines. */
  #drain(): void {
    const cause = new Error('it closed the connection');
    if (this.#receivers.size === 0) this.close(cause);
    for (const [receiver, { stream }] of this.#receivers) if (stream) receiver.fail(cause);
  }

  /** Counts timer ticks and not time, so that a stall of our own process is not blamed on the server. */
  #checkLife(): void {
    if (this.#session.closed) return this.#drain();
    const { bytesRead } = this.socket;
    this.#quietSeconds = bytesRead === this.#bytesRead ? this.#quietSeconds + 1 : 0;
    this.#bytesRead = bytesRead;
    if (this.#quietSeconds >= DEAD_AFTER_SECONDS) this.close(new Silence(DEAD_AFTER_SECONDS * 1000));
    else if (this.#quietSeconds === PING_AFTER_SECONDS && !this.#session.destroyed) {
      this.#session.ping(() => undefined);
    }
  }
}
