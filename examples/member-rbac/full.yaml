# Apply in a member cluster, on top of status.yaml: what full mode needs besides.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: gateway-reconciler-member-full }
rules:
  # For the finalizer, and to write the default class into the spec.
  - apiGroups: [gems.kubegems.io]
    resources: [tenantgateways]
    verbs: [patch]
  # For the owner reference, where the API server checks the right to set one.
  - apiGroups: [gems.kubegems.io]
    resources: [tenantgateways/finalizers]
    verbs: [update]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [get, list, watch, delete]
  # To learn which fields the operator's CRD keeps.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [nginxingresscontrollers.networking.kubegems.io]
    verbs: [get]
  # NginxIngressControllers in other namespaces hold ingress classes too.
  - apiGroups: [networking.kubegems.io]
    resources: [nginxingresscontrollers]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: gateway-reconciler-member-full }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gateway-reconciler-member-full }
subjects: [{ kind: ServiceAccount, name: gateway-reconciler-member, namespace: kubegems-gateway }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: gateway-reconciler-member-full, namespace: kubegems-gateway }
rules:
  - apiGroups: [networking.kubegems.io]
    resources: [nginxingresscontrollers]
    verbs: [get, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: gateway-reconciler-member-full, namespace: kubegems-gateway }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: gateway-reconciler-member-full }
subjects: [{ kind: ServiceAccount, name: gateway-reconciler-member, namespace: kubegems-gateway }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: gateway-reconciler-member-full, namespace: default }
rules:
  # Events about cluster-scoped objects live in this namespace.
  - apiGroups: ['']
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: gateway-reconciler-member-full, namespace: default }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: gateway-reconciler-member-full }
subjects: [{ kind: ServiceAccount, name: gateway-reconciler-member, namespace: kubegems-gateway }]
