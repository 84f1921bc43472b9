import {
  classOfGateway,
  GATEWAY_LABEL,
  ingressControllerFor,
  NAMESPACE_LABEL,
} from '../../gateway/objects/names.js';
import type { Address } from '../../gateway/objects/types.js';
import type { Observation } from '../../gateway/observation.js';
import { PROXY_PORTS } from './names.js';
import { requirementsOf, selectorText } from './namespaces.js';

/** Traefik's provider that reads ingress-nginx's annotations. */
export const INGRESSES = '--providers.kubernetesingressnginx';
const ROUTES = '--providers.kubernetesgateway';

export const PORTS = { ...PROXY_PORTS, traefik: 8080, metrics: 9100 };
export const CONFIG_FOLDER = '/etc/traefik/dynamic';
/** After SIGTERM a pod takes new requests until nodes and load balancers have dropped it, then finishes open ones. */
export const STOP_SECONDS = { accept: 10, finish: 45 };

export interface Serving {
  namespaces: string[];
  addresses: Address[];
  /** Whether it also serves Gateway API routes. */
  routes: boolean;
}

export function argumentsFor(observation: Observation, serving: Serving): string[] {
  // With no namespace named, Traefik would try to serve all of them.
  const serves = serving.namespaces.length > 0;
  return [
    '--global.checknewversion=false',
    '--global.sendanonymoususage=false',
    '--ping=true',
    '--accesslog=true',
    '--metrics.prometheus=true',
    '--metrics.prometheus.entrypoint=metrics',
    `--entrypoints.traefik.address=:${PORTS.traefik}`,
    `--entrypoints.metrics.address=:${PORTS.metrics}`,
    ...entryPoint('web', PORTS.http),
    ...entryPoint('websecure', PORTS.https),
    `--providers.file.directory=${CONFIG_FOLDER}`,
    ...(serves ? forIngresses(observation, serving) : []),
    ...(serves && serving.routes ? forRoutes(observation, serving) : []),
    // The user's settings for a provider would turn it on too.
    ...(observation.gateway.spec.traefik?.args ?? []).filter(
      (arg) => !(isFor(INGRESSES, arg) && !serves) && !(isFor(ROUTES, arg) && !(serves && serving.routes)),
    ),
  ];
}

/**
 * The route behind the readiness probe. `/ping` answers before any Ingress is loaded. This router names a service
 * that Traefik's Ingress provider always defines, so it works only once that provider has sent its routes.
 */
export function readyRoute({ namespaces }: Serving): string {
  const router = { rule: 'Path(`/ready`)', entryPoints: ['traefik'], service: 'ping@internal' };
  if (namespaces.length === 0) return JSON.stringify({ http: { routers: { ready: router } } });
  const errors = { status: ['599'], service: 'unavailable-service@kubernetesingressnginx' };
  const routers = { ready: { ...router, middlewares: ['routes-loaded'] } };
  return JSON.stringify({ http: { routers, middlewares: { 'routes-loaded': { errors } } } });
}

function entryPoint(name: string, port: number): string[] {
  const prefix = `--entrypoints.${name}`;
  return [
    `${prefix}.address=:${port}`,
    `${prefix}.transport.lifecycle.requestacceptgracetimeout=${STOP_SECONDS.accept}s`,
    `${prefix}.transport.lifecycle.gracetimeout=${STOP_SECONDS.finish}s`,
    // nginx puts no limit on the time of a whole upload.
    `${prefix}.transport.respondingtimeouts.readtimeout=0`,
  ];
}

function forIngresses({ gateway }: Observation, { namespaces, addresses }: Serving): string[] {
  const className = classOfGateway(gateway);
  // Names alone would let a pod that restarts serve a namespace that has changed tenant. Labels alone would
  // select one that is not bound yet, and the pod would then serve nothing.
  const selector = `kubernetes.io/metadata.name in (${namespaces.join(',')}),${selectorText(requirementsOf(gateway))}`;
  return [
    `${INGRESSES}.ingressclass=${className}`,
    `${INGRESSES}.controllerclass=${ingressControllerFor(className)}`,
    `${INGRESSES}.watchnamespaceselector=${selector}`,
    `${INGRESSES}.httpentrypoint=web`,
    `${INGRESSES}.httpsentrypoint=websecure`,
    // These three are as in nginx. Without buffering, no limit on a request's size is enforced.
    `${INGRESSES}.strictvalidatepathtype=false`,
    `${INGRESSES}.proxyrequestbuffering=true`,
    `${INGRESSES}.proxyconnecttimeout=5`,
    // `publishservice` would need the right to read the gateway namespace, Secrets included.
    ...(addresses.length > 0
      ? [`${INGRESSES}.publishstatusaddress=${addresses.map(({ value }) => value).join(',')}`]
      : []),
  ];
}

function forRoutes({ gateway, facts }: Observation, { namespaces, addresses: [address] }: Serving): string[] {
  return [
    `${ROUTES}.namespaces=${namespaces.join(',')}`,
    `${ROUTES}.labelselector=${GATEWAY_LABEL}=${gateway.metadata.name},${NAMESPACE_LABEL}=${facts.namespace}`,
    // Left out, any route could name Traefik's own services or another namespace's backend. No namespace has this name.
    `${ROUTES}.crossprovidernamespaces=-`,
    ...(address
      ? [`${ROUTES}.statusaddress.${address.type === 'IPAddress' ? 'ip' : 'hostname'}=${address.value}`]
      : []),
  ];
}

function isFor(provider: string, arg: string): boolean {
  return arg.toLowerCase().startsWith(provider);
}
