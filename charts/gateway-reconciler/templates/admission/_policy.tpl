{{/* A ValidatingAdmissionPolicy and its binding, where the cluster has them. Takes (list $ COMPONENT SPEC_YAML). */}}
{{- define "gateway-reconciler.admissionPolicy" -}}
{{- if include "gateway-reconciler.hasAdmissionPolicies" (first .) }}
{{- $metadata := include "gateway-reconciler.metadata" (dict "root" (first .) "component" (index . 1) "namespace" "") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- nindent 2 $metadata }}
spec: {{- last . | trim | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{- nindent 2 $metadata }}
spec:
  policyName: {{ include "gateway-reconciler.name" (initial .) }}
  validationActions: [Deny]
{{- end }}
{{- end }}
