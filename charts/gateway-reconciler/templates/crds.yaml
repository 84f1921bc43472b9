{{- if .Values.crds.enabled }}
{{- range .Files.Get "files/crds.yaml" | splitList "\n---\n" | rest }}
{{- $crd := fromYaml . }}
{{- if include "gateway-reconciler.absentOrOurs" (list $ $crd.apiVersion $crd.kind $crd.metadata.name) }}
---
apiVersion: {{ $crd.apiVersion }}
kind: {{ $crd.kind }}
metadata: {{- include "gateway-reconciler.keptMetadata" (list $ "crd" $crd.metadata.name) | nindent 2 }}
spec: {{- toYaml $crd.spec | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
