import type { Backoff } from '../runtime/backoff.js';
import { Listeners } from '../runtime/listeners.js';
import { Credentials } from './auth/credentials.js';
import { UnreachableError } from './errors.js';
import { Connections } from './http/connections.js';
import type { HttpResponse } from './http/exchange.js';
import { type HttpRequest, TooLarge } from './http/link.js';
import type { KubeconfigSource } from './kubeconfig.js';

/** Authenticated requests to the cluster that a kubeconfig names. */
export class Transport {
  readonly losses = new Listeners<[UnreachableError]>();
  readonly #credentials: Credentials;
  readonly #connections: Connections;
  readonly #origin: string;
  readonly #basePath: string;

  constructor(source: KubeconfigSource, redial?: Backoff) {
    const kubeconfig = source();
    const { destination, warnings } = kubeconfig;
    for (const warning of warnings) process.emitWarning(warning);
    this.#credentials = new Credentials(kubeconfig, source);
    this.#connections = new Connections(destination, redial);
    this.#origin = destination.server.origin;
    this.#basePath = destination.server.pathname.replace(/\/$/, '');
    this.#connections.losses.add((cause) => this.losses.emit(new UnreachableError(this.#origin, cause)));
  }

  async send(request: HttpRequest): Promise<HttpResponse> {
    const identity = await this.#credentials.identity(request.signal);
    this.#connections.useCertificates(identity.secureContext);
    try {
      const headers = { ...identity.headers, ...request.headers };
      const response = await this.#connections.send({
        ...request,
        path: this.#basePath + request.path,
        headers,
      });
      if (response.status === 401) this.#credentials.rejected();
      return response;
    } catch (error) {
      request.signal.throwIfAborted();
      throw error instanceof TooLarge ? error : new UnreachableError(this.#origin, error);
    }
  }

  close(): void {
    this.#credentials.close();
    this.#connections.close();
  }
}
