import type { OutgoingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';

export interface HttpRequest {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body?: string;
  signal: AbortSignal;
  /** A longer answer fails with `TooLarge`. */
  maxLength?: number;
  /** Takes a successful body piece by piece. The server must end it within `limitMs`. */
  stream?: { limitMs: number; onOpen: () => void; onText: (text: string) => void };
}

/** Where a link reports what becomes of one request. The first of `end` and `fail` counts. */
export interface Receiver {
  answer: (status: number, retryAfter: string | undefined, body: Readable) => void;
  end: () => void;
  fail: (error: Error) => void;
}

/** A way to a server: one HTTP/2 connection, or a pool of HTTP/1.1 connections. It finds out when it is dead. */
export interface Link {
  /** Whether it can take another request. */
  readonly hasRoom: boolean;
  /** Returns the function that must be called once the request is over, or is to be cancelled. */
  start: (request: HttpRequest, receiver: Receiver) => () => void;
  /** Fails the requests under way with `cause`. */
  close: (cause: Error) => void;
}

/** A connection or a watch has stopped delivering, with no reset to say so. */
export class Silence extends Error {
  constructor(ms: number) {
    super(`no answer in ${Math.round(ms / 1000)} s`);
  }
}

export class TooLarge extends Error {
  constructor(maxLength: number) {
    super(`the answer is over ${maxLength / 2 ** 20} MiB`);
  }
}
