{{- $name := .Values.gatewayNamespace.name }}
{{- if and .Values.gatewayNamespace.create (ne $name .Release.Namespace) }}
{{- if include "gateway-reconciler.absentOrOurs" (list . "v1" "Namespace" $name) }}
apiVersion: v1
kind: Namespace
metadata: {{- include "gateway-reconciler.keptMetadata" (list . "gateways" $name) | nindent 2 }}
{{- end }}
{{- end }}
