export const NAMESPACE = 'kubegems-gateway';

const kind = (apiVersion, name, plural, namespace?): any => ({ apiVersion, kind: name, plural, namespace });

/** Untrimmed, so that tests see what any other client would. */
export const KINDS = {
  gateway: kind('gems.kubegems.io/v1beta1', 'TenantGateway', 'tenantgateways'),
  controller: kind(
    'networking.kubegems.io/v1beta1',
    'NginxIngressController',
    'nginxingresscontrollers',
    NAMESPACE,
  ),
  policy: kind('gateway-reconciler.dev/v1alpha1', 'TenantPolicy', 'tenantpolicies'),
  service: kind('v1', 'Service', 'services', NAMESPACE),
  deployment: kind('apps/v1', 'Deployment', 'deployments', NAMESPACE),
  pod: kind('v1', 'Pod', 'pods', NAMESPACE),
  secret: kind('v1', 'Secret', 'secrets', NAMESPACE),
  configMap: kind('v1', 'ConfigMap', 'configmaps', NAMESPACE),
  serviceAccount: kind('v1', 'ServiceAccount', 'serviceaccounts', NAMESPACE),
  quota: kind('v1', 'ResourceQuota', 'resourcequotas', NAMESPACE),
  lease: kind('coordination.k8s.io/v1', 'Lease', 'leases', NAMESPACE),
  ingress: kind('networking.k8s.io/v1', 'Ingress', 'ingresses', 'default'),
  ingressClass: kind('networking.k8s.io/v1', 'IngressClass', 'ingressclasses'),
  event: kind('v1', 'Event', 'events'),
  namespace: kind('v1', 'Namespace', 'namespaces'),
  crd: kind('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'customresourcedefinitions'),
  apiService: kind('apiregistration.k8s.io/v1', 'APIService', 'apiservices'),
  budget: kind('policy/v1', 'PodDisruptionBudget', 'poddisruptionbudgets', NAMESPACE),
  quota: kind('v1', 'ResourceQuota', 'resourcequotas', NAMESPACE),
  roleBinding: kind('rbac.authorization.k8s.io/v1', 'RoleBinding', 'rolebindings'),
  gatewayClass: kind('gateway.networking.k8s.io/v1', 'GatewayClass', 'gatewayclasses'),
  clusterRole: kind('rbac.authorization.k8s.io/v1', 'ClusterRole', 'clusterroles'),
  clusterRoleBinding: kind('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', 'clusterrolebindings'),
  admissionPolicy: kind(
    'admissionregistration.k8s.io/v1',
    'ValidatingAdmissionPolicy',
    'validatingadmissionpolicies',
  ),
  admissionBinding: kind(
    'admissionregistration.k8s.io/v1',
    'ValidatingAdmissionPolicyBinding',
    'validatingadmissionpolicybindings',
  ),
};

/** With every field that the strictest of kubegems' CRDs requires. */
export function gateway(name, spec = {}, metadata = {}): any {
  return {
    metadata: { name, ...metadata },
    spec: { tenant: 'acme', type: 'NodePort', replicas: 1, ingressClass: name, ...spec },
  };
}

export function controllerOwner(name, overrides = {}) {
  const { apiVersion, kind: ownerKind } = KINDS.controller;
  return { apiVersion, kind: ownerKind, name, uid: 'from-before-a-restore', controller: true, ...overrides };
}

export function httpPort(port, more = {}) {
  return { name: 'http', protocol: 'TCP', port, targetPort: 80, ...more };
}

export function service(name, spec = {}, metadata = {}): any {
  return {
    metadata: { name, ownerReferences: [controllerOwner(name)], ...metadata },
    spec: { type: 'ClusterIP', selector: { app: name }, ports: [httpPort(80)], ...spec },
  };
}

export function deployment(name, spec = {}, metadata = {}): any {
  const template = {
    metadata: { labels: { app: name } },
    spec: { containers: [{ name: 'nginx', image: 'nginx:1' }] },
  };
  return {
    metadata: { name, ownerReferences: [controllerOwner(name)], ...metadata },
    spec: { replicas: 1, selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

export function condition(object, type = 'Ready') {
  return object?.status?.conditions?.find((each) => each.type === type);
}
