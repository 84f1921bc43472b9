import type { KubeClient } from '../kube/client.js';
import { hasStatus } from '../kube/errors.js';
import { withDeadline } from '../runtime/lifecycle.js';
import { isPausedBy, POLICIES } from './policy.js';

/** How long one list serves. */
const FRESH_MS = 2000;
/** How long we go without a list after a refusal, and after any other failure. */
const REFUSED_MS = 60_000;
const FAILED_MS = 10_000;
/** Member clusters must not wait long for a home cluster that is away. */
const DEADLINE_MS = 2000;

/**
 * Tells a worker which tenants are paused. The leader normally takes a paused tenant's requests out of Redis,
 * but it cannot while it is down or has no Redis. A worker that cannot list the policies takes none for paused.
 */
export class PauseCheck {
  #paused = Promise.resolve(new Set<string>());
  #expiresAt = 0;

  constructor(private readonly client: KubeClient) {}

  async isPaused(tenant: string, signal: AbortSignal): Promise<boolean> {
    if (performance.now() >= this.#expiresAt) this.#paused = this.#list(signal);
    return (await this.#paused).has(tenant);
  }

  async #list(signal: AbortSignal): Promise<Set<string>> {
    this.#expiresAt = Infinity;
    try {
      const policies = await withDeadline(this.client.list(POLICIES, signal), DEADLINE_MS, 'the API server');
      this.#expiresAt = performance.now() + FRESH_MS;
      return new Set(policies.filter(isPausedBy).map(({ metadata }) => metadata.name));
    } catch (error) {
      this.#expiresAt = performance.now() + (hasStatus(error, 403, 404) ? REFUSED_MS : FAILED_MS);
      return new Set();
    }
  }
}
