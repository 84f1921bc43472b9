import { onAbort } from '../../runtime/lifecycle.js';
import { type HttpRequest, type Link, Silence, TooLarge } from './link.js';

/** For an answer to start, and for each piece of it. Admission webhooks may take 30 s. */
const ANSWER_MS = 35_000;
const MAX_LENGTH = 256 * 2 ** 20;

export interface HttpResponse {
  status: number;
  retryAfter: string | undefined;
  body: string;
}

/** The connection failed before any answer came, so another connection may do better. */
export class ConnectionLost extends Error {}

/** Sends one request over `link`, with a deadline on every step. */
export function exchange(link: Link, request: HttpRequest, onAnswer: () => void): Promise<HttpResponse> {
  const { signal, stream, maxLength = MAX_LENGTH } = request;
  let timer: NodeJS.Timeout | undefined;
  let release: (() => void) | undefined;
  let forgetSignal: (() => void) | undefined;
  return new Promise<HttpResponse>((resolve, reject) => {
    const response: HttpResponse = { status: 0, retryAfter: undefined, body: '' };
    let sink: HttpRequest['stream'];
    const allow = (ms: number): void => {
      clearTimeout(timer);
      timer = setTimeout(() => reject(new Silence(ms)), ms);
    };
    const collect = (piece: string): void => {
      timer?.refresh();
      response.body += piece;
      if (response.body.length > maxLength) reject(new TooLarge(maxLength));
    };
    allow(ANSWER_MS);
    release = link.start(request, {
      answer(status, retryAfter, body) {
        onAnswer();
        response.status = status;
        response.retryAfter = retryAfter;
        sink = status === 200 ? stream : undefined;
        if (sink) allow(sink.limitMs);
        sink?.onOpen();
        body.setEncoding('utf8').on('data', sink?.onText ?? collect);
      },
      end: () => resolve(response),
      fail(error) {
        if (response.status === 0) reject(new ConnectionLost(error.message, { cause: error }));
        // Front ends cut quiet watches as a matter of course. If the server is away, the next watch says so.
        else if (sink && !(error instanceof Silence)) resolve(response);
        else reject(error);
      },
    });
    forgetSignal = onAbort(signal, () => reject(new Error('cancelled')));
  }).finally(() => {
    clearTimeout(timer);
    timer = undefined;
    forgetSignal?.();
    release?.();
  });
}
