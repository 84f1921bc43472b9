{{- /* Bound to nobody. examples/tenant-viewer.yaml narrows the same rights to one gateway. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "gateway-reconciler.metadata" (dict "root" . "component" "viewer" "namespace" "") | nindent 2 }}
rules:
  - { apiGroups: [gems.kubegems.io], resources: [tenantgateways], verbs: [get, list, watch] }
  - { apiGroups: [gateway-reconciler.dev], resources: [tenantpolicies], verbs: [get, list, watch] }
