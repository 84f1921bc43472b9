{{- /* RBAC lets the worker bind the proxy role to anybody in any namespace, and delete any RoleBinding. This policy narrows that. */}}
{{- define "gateway-reconciler.bindingPolicy" }}
{{- $gateways := .Values.gatewayNamespace.name }}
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
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "gateway-reconciler.name" (list . "worker") }}'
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
      subject.?namespace.orValue('') == '{{ $gateways }}' && subject.name.startsWith('traefik.'))
    message: gateway-reconciler may bind only the service accounts traefik.* of the namespace {{ $gateways }}
    reason: Forbidden
  - expression: >-
      request.operation != 'CREATE' && size(variables.newSubjects) == 0 ||
      has(namespaceObject.metadata.labels) && 'gems.kubegems.io/tenant' in namespaceObject.metadata.labels
    message: gateway-reconciler may bind only in namespaces with the label gems.kubegems.io/tenant
    reason: Forbidden
{{- end }}

{{- if include "gateway-reconciler.makesProxies" . }}
{{- include "gateway-reconciler.admissionPolicy" (list . "bindings" (include "gateway-reconciler.bindingPolicy" .)) }}
{{- end }}
