{{/*
The start of every object's name. It must suit a Service: begin with a letter, have no dot, and leave room for a suffix.
The chart's name may be a parent chart's alias for it, with capitals and underscores.
*/}}
{{- define "gateway-reconciler.fullname" -}}
{{- $chart := regexReplaceAll "[^a-z0-9]" (lower .Chart.Name) "-" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name $chart) (contains $chart .Release.Name) -}}
{{- $name = regexReplaceAll "^[0-9]" $name "r${0}" -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{/* These take (list $ COMPONENT). */}}

{{- define "gateway-reconciler.name" -}}
{{ include "gateway-reconciler.fullname" (first .) }}-{{ last . }}
{{- end }}

{{- define "gateway-reconciler.selectorLabels" -}}
app.kubernetes.io/name: {{ (first .).Chart.Name }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes (dict "root" $ "component" NAME), and optionally "labels", "annotations", "name" and "namespace" ("" for none). */}}
{{- define "gateway-reconciler.metadata" -}}
{{- $root := .root -}}
{{- $id := list $root .component -}}
{{- $own := include "gateway-reconciler.selectorLabels" $id | fromYaml -}}
{{- $_ := set $own "app.kubernetes.io/version" $root.Chart.AppVersion -}}
{{- $_ = set $own "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- $_ = set $own "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-") -}}
name: {{ .name | default (include "gateway-reconciler.name" $id) | quote }}
{{- with ternary .namespace $root.Release.Namespace (hasKey . "namespace") }}
namespace: {{ quote . }}
{{- end }}
labels: {{- merge $own (.labels | default dict) ($root.Values.commonLabels | default dict) | toYaml | nindent 2 }}
{{- with .annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
