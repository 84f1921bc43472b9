import type { GatewayView } from './controller.js';
import type { Cause } from '../worker/snapshot.js';
import { onAbort } from '../runtime/lifecycle.js';
import { Listeners } from '../runtime/listeners.js';

/** A tenant that has a view of its own, or `undefined` for the default view of all the others. */
type Owner = string | undefined;

/** Splits one cluster's shared caches by tenant, with no watch of its own. Each gateway is in one view. */
export class TenantViews {
  readonly #views = new Map<Owner, GatewayView>();
  /** Where each gateway was last routed, unless that was the default view. */
  readonly #owners = new Map<string, string>();

  constructor(
    private readonly whole: GatewayView & { tenantOf(name: string): string | undefined },
    private readonly hasOwnView: (tenant: string) => boolean,
    signal: AbortSignal,
  ) {
    for (const name of whole.names()) this.#route(name, 'start');
    whole.requests.add((name, cause) => this.#route(name, cause), signal);
    whole.invalidations.add((cause) => this.#views.forEach((view) => view.invalidations.emit(cause)), signal);
  }

  open(owner: Owner, signal: AbortSignal): GatewayView {
    const view: GatewayView = {
      requests: new Listeners(),
      invalidations: new Listeners(),
      names: () => this.whole.names().filter((name) => this.#ownerOf(name) === owner),
      observe: (name) => (this.#ownerOf(name) === owner ? this.whole.observe(name) : undefined),
    };
    this.#views.set(owner, view);
    onAbort(signal, () => this.#views.delete(owner));
    return view;
  }

  /** Moves gateways after a tenant has gained or lost its own view. */
  reassign(): void {
    for (const name of this.whole.names())
      if (this.#owners.get(name) !== this.#ownerOf(name)) this.#route(name, 'policy');
  }

  /** The view that loses a gateway hears first, and finds it gone. */
  #route(name: string, cause: Cause): void {
    const before = this.#owners.get(name);
    const owner = this.#ownerOf(name);
    if (owner === undefined) this.#owners.delete(name);
    else this.#owners.set(name, owner);
    if (before !== owner) this.#views.get(before)?.requests.emit(name, cause);
    this.#views.get(owner)?.requests.emit(name, cause);
  }

  #ownerOf(name: string): Owner {
    const tenant = this.whole.tenantOf(name);
    return tenant !== undefined && this.hasOwnView(tenant) ? tenant : undefined;
  }
}
