import { collectionsIn } from '../objects/collections.js';
import {
  CONDITIONS,
  defineCrd,
  int32,
  INT_OR_STRING,
  list,
  mapOf,
  nullable,
  object,
  OBSERVED_GENERATION,
  READY_COLUMNS,
  text,
} from './schema.js';

// These must accept whatever kubegems' CRDs accept, so mistakes in a spec are reported in status instead.

const NUMBER = '(\\d+\\.?\\d*|\\.\\d+)';
const QUANTITY = { ...INT_OR_STRING, pattern: `^[+-]?${NUMBER}([KMGTPE]i|[numkMGTPE]|[eE][+-]?${NUMBER})?$` };

const PORT = object(
  {
    name: text(),
    protocol: { ...text('TCP, UDP or SCTP.'), default: 'TCP' },
    appProtocol: text(),
    port: int32("The port on the Service's own addresses."),
    targetPort: { ...INT_OR_STRING, description: "The pod's port, by number or name." },
    nodePort: int32('The port on every node.'),
  },
  undefined,
  ['port'],
);

const strings = (description: string): Record<string, unknown> => nullable(mapOf(text(), description));

export const SERVICE = {
  extraLabels: strings('Labels for the Service.'),
  extraAnnotations: strings('Annotations for the Service.'),
  ports: list(PORT, 'Ports to add to http and https, or to pin, matched by name.'),
};

export const SHARED_SPEC = {
  replicas: nullable(int32('The number of proxy pods. Left out, 1.')),
  image: object(
    { repository: text(), tag: text(), pullPolicy: text() },
    "The nginx image. Left out, the operator's default.",
  ),
  configMapData: strings('Settings for ingress-nginx.'),
  workload: nullable(
    object({
      extraLabels: strings('Labels for the Deployment and its pods.'),
      resources: object({
        limits: mapOf(QUANTITY, 'The most that a pod may use.'),
        requests: mapOf(QUANTITY, 'What is reserved for a pod.'),
      }),
    }),
  ),
};

const flag = (description: string): Record<string, unknown> => ({ type: 'boolean', description });

const TRAEFIK_SPEC = object(
  {
    image: text("The proxy's image. Left out, that of --traefik-image."),
    args: list(text(), 'More arguments for Traefik, each as --name=value. They come after ours.'),
    namespaceSelector: object(
      {
        matchLabels: mapOf(text(), 'Labels that a namespace must have.'),
        matchExpressions: list(
          object(
            { key: text(), operator: text('In, NotIn, Exists or DoesNotExist.'), values: list(text()) },
            undefined,
            ['key', 'operator'],
          ),
        ),
      },
      "Chooses among the namespaces that have the label gems.kubegems.io/tenant; {} is all of them. Left out, the tenant's own.",
    ),
    nodeSelector: mapOf(text(), "The pods' node selector."),
    tolerations: list(
      object({
        key: text(),
        operator: text(),
        value: text(),
        effect: text(),
        tolerationSeconds: { type: 'integer', format: 'int64' },
      }),
      "The pods' tolerations.",
    ),
    externalTrafficPolicy: text("The Service's: Cluster or Local."),
    gatewayApi: flag('Also serve Gateway API routes, through a GatewayClass named like the ingress class.'),
    acceptDifferences: flag('Move from nginx although "gateway-reconciler check" finds differences.'),
  },
  'Settings for the provider traefik.',
);

export const GATEWAY_CRD = defineCrd({
  of: collectionsIn('').gateways,
  scope: 'Cluster',
  shortNames: ['tgw'],
  description: "A tenant's ingress gateway. Its status says where to send traffic.",
  // A column shows only the first match of its path, which is why status has a summary of the ports.
  columns: [
    { name: 'Tenant', jsonPath: '.spec.tenant' },
    { name: 'Ports', jsonPath: '.status.portSummary' },
    { name: 'Address', jsonPath: '.status.addresses[0].value' },
    ...READY_COLUMNS,
    { name: 'Available', type: 'integer', jsonPath: '.status.availableReplicas', priority: 1 },
    { name: 'Message', jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1 },
  ],
  spec: object(
    {
      tenant: text('The tenant that the gateway serves.'),
      provider: text(
        'Who makes the Service and pods: traefik, nginx-operator or existing. Left out, nginx-operator, unless the objects are labelled as those of traefik.',
      ),
      type: text("The Service's type: NodePort, LoadBalancer or ClusterIP. Left out, NodePort."),
      ingressClass: text('The class that Ingresses name to use this gateway. Left out, <name>-<tenant>.'),
      baseDomain: text('The domain under which kubegems suggests hosts. Not used here.'),
      ...SHARED_SPEC,
      service: nullable(object(SERVICE)),
      traefik: TRAEFIK_SPEC,
    },
    undefined,
    ['tenant'],
  ),
  selectable: ['.spec.tenant'],
  status: {
    ...object({
      ports: list(PORT, "The Service's ports."),
      portSummary: text('The same ports in one line, for kubectl get.'),
      availableReplicas: int32("The Deployment's available replicas."),
      addresses: list(
        object({ type: text('IPAddress or Hostname.'), value: text() }, undefined, ['type', 'value']),
        "The load balancer's addresses, else the Service's external IPs.",
      ),
      conditions: CONDITIONS,
      observedGeneration: OBSERVED_GENERATION,
    }),
    // Helm and Flux count an object with no status as healthy, and would not wait for a new gateway.
    default: { observedGeneration: -1 },
  },
});
