# Lets the group "acme" read the gateway "web", and no other. Gateways are cluster-scoped, so a Role cannot do this.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: gateway-web-viewer }
rules:
  - apiGroups: [gems.kubegems.io]
    resources: [tenantgateways]
    resourceNames: [web]
    # `kubectl wait` and `kubectl get --watch` need list and watch, which then work for this name only.
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: gateway-web-viewer }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gateway-web-viewer }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: acme }]
