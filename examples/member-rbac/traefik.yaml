# Apply in a member cluster, on top of status.yaml and full.yaml: what `provider: traefik` needs besides.
# Proxies need the roles gateway-reconciler-proxy* for as long as they run, even after the member is removed.

# RBAC lets the account bind the proxy role to anybody in any namespace, and delete any RoleBinding.
# This policy narrows that. It needs Kubernetes 1.30; on an older one kubectl applies the rest and reports an error.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: gateway-reconciler-member-bindings }
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: ['*']
        resources: [rolebindings]
        operations: [CREATE, UPDATE, DELETE]
        scope: '*'
  matchConditions:
    - name: by-the-reconciler
      expression: request.userInfo.username == 'system:serviceaccount:kubegems-gateway:gateway-reconciler-member'
  variables:
    - name: role
      expression: '(oldObject == null ? object : oldObject).roleRef'
    # Only new subjects are checked, so that a binding can always be annotated, emptied or deleted.
    - name: newSubjects
      expression: >-
        object == null ? [] : object.?subjects.orValue([]).filter(subject,
        oldObject == null || !(subject in oldObject.?subjects.orValue([])))
  validations:
    - expression: variables.role.kind == 'ClusterRole' && variables.role.name == 'gateway-reconciler-proxy'
      message: gateway-reconciler may write only bindings of the ClusterRole gateway-reconciler-proxy
      reason: Forbidden
    - expression: >-
        variables.newSubjects.all(subject, subject.kind == 'ServiceAccount' &&
        subject.?namespace.orValue('') == 'kubegems-gateway' && subject.name.startsWith('traefik.'))
      message: gateway-reconciler may bind only the service accounts traefik.* of the namespace kubegems-gateway
      reason: Forbidden
    - expression: >-
        request.operation != 'CREATE' && size(variables.newSubjects) == 0 ||
        has(namespaceObject.metadata.labels) && 'gems.kubegems.io/tenant' in namespaceObject.metadata.labels
      message: gateway-reconciler may bind only in namespaces with the label gems.kubegems.io/tenant
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: gateway-reconciler-member-bindings }
spec: { policyName: gateway-reconciler-member-bindings, validationActions: [Deny] }
---
# The reconciler binds this role in each namespace that a proxy serves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: gateway-reconciler-proxy }
rules:
  - { apiGroups: [''], resources: [services, secrets, configmaps], verbs: [list, watch] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [update] }
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, httproutes, grpcroutes, tlsroutes, tcproutes, referencegrants, backendtlspolicies]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      [
        gateways/status,
        httproutes/status,
        grpcroutes/status,
        tlsroutes/status,
        tcproutes/status,
        backendtlspolicies/status,
      ]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: gateway-reconciler-proxy-cluster }
rules:
  - { apiGroups: [''], resources: [namespaces], verbs: [list, watch] }
  - { apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [list, watch] }
  - { apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses], verbs: [list, watch] }
  - { apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses/status], verbs: [update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: 'gateway-reconciler-proxy-cluster:kubegems-gateway' }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gateway-reconciler-proxy-cluster }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:serviceaccounts:kubegems-gateway' }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: gateway-reconciler-member-traefik }
rules:
  - { apiGroups: [''], resources: [namespaces], verbs: [get, list, watch] }
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [gateway-reconciler-proxy]
    verbs: [bind]
  - { apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [list, create, patch] }
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses]
    verbs: [get, list, watch, create, patch, delete]
  # To find annotations that Traefik does not honour.
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch] }
  # To notice when the Gateway API's CRDs come or go.
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch] }
  - { apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: gateway-reconciler-member-traefik }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gateway-reconciler-member-traefik }
subjects: [{ kind: ServiceAccount, name: gateway-reconciler-member, namespace: kubegems-gateway }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: gateway-reconciler-member-traefik, namespace: kubegems-gateway }
rules:
  - { apiGroups: [''], resources: [services], verbs: [create, patch, delete] }
  - { apiGroups: [apps], resources: [deployments], verbs: [create, patch, delete] }
  - { apiGroups: [''], resources: [serviceaccounts], verbs: [get, list, watch, create, patch, delete] }
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  # Undoing a move makes the NginxIngressController the owner again, with blockOwnerDeletion.
  - { apiGroups: [networking.kubegems.io], resources: [nginxingresscontrollers/finalizers], verbs: [update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: gateway-reconciler-member-traefik, namespace: kubegems-gateway }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: gateway-reconciler-member-traefik }
subjects: [{ kind: ServiceAccount, name: gateway-reconciler-member, namespace: kubegems-gateway }]
