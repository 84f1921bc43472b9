import { once } from 'node:events';
import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { TLSSocket } from 'node:tls';

const DEADLINE_MS = 30_000;

export interface CallOptions {
  /** For the Host header, and for the server name in TLS. */
  host?: string;
  method?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  /** The common name in the server's certificate, which is not verified. */
  certificate?: string;
}

/** One request on a connection of its own. `fetch` cannot do this, since it will not set the Host header. */
export async function call(
  url: string,
  { host, method, headers, signal }: CallOptions = {},
): Promise<Answer> {
  const request = (url.startsWith('https:') ? httpsRequest : httpRequest)(url, {
    method,
    headers: { ...(host && { host }), ...headers },
    servername: host,
    rejectUnauthorized: false,
    agent: false,
    timeout: DEADLINE_MS,
    signal,
  });
  request.on('timeout', () => request.destroy(new Error(`${url} gave no answer in ${DEADLINE_MS / 1000} s`)));
  request.on('error', () => undefined); // After the headers, reading the body reports the failure.
  const [response] = (await once(request.end(), 'response')) as [IncomingMessage];
  const { socket, statusCode: status = 0 } = response;
  const certificate =
    socket instanceof TLSSocket ? String(socket.getPeerCertificate().subject?.CN) : undefined;
  return { status, headers: response.headers, certificate, text: await text(response) };
}
