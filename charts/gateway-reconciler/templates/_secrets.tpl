{{/* The password of the generated Secret of (list $ COMPONENT): the installed one, else a new one that every template then shares. */}}
{{- define "gateway-reconciler.password" -}}
{{- $root := first . -}}
{{- $memo := printf "_%sPassword" (last .) -}}
{{- if not (hasKey $root.Values $memo) -}}
{{- $installed := lookup "v1" "Secret" $root.Release.Namespace (include "gateway-reconciler.name" .) | dig "data" "password" "" | b64dec -}}
{{- $_ := set $root.Values $memo ($installed | default (randAlphaNum 32)) -}}
{{- end -}}
{{- get $root.Values $memo -}}
{{- end }}

{{/* The data of the Secrets that the chart makes. Empty where the user brings one. */}}

{{- define "gateway-reconciler.redisSecretData" -}}
{{- if .Values.redis.externalUrl -}}
url: {{ .Values.redis.externalUrl | b64enc | quote }}
{{- else if not .Values.redis.existingSecret -}}
password: {{ include "gateway-reconciler.password" (list . "redis") | b64enc | quote }}
{{- end -}}
{{- end }}

{{- define "gateway-reconciler.dashboardSecretData" -}}
{{- if not .Values.dashboard.existingSecret -}}
password: {{ include "gateway-reconciler.password" (list . "dashboard") | b64enc | quote }}
{{- end -}}
{{- end }}

{{/* Takes (list VARIABLE SECRET KEY OPTIONAL). */}}
{{- define "gateway-reconciler.secretEnv" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef:
      name: {{ index . 1 | quote }}
      key: {{ index . 2 | quote }}
      {{- if index . 3 }}
      optional: true
      {{- end }}
{{- end }}

{{/* Takes (list $ COMPONENT VARIABLE), for the password of our Valkey or of the dashboard. */}}
{{- define "gateway-reconciler.passwordEnv" -}}
{{- $values := get (first .).Values (index . 1) -}}
{{- $secret := $values.existingSecret | default (include "gateway-reconciler.name" (initial .)) -}}
{{- $key := ternary "password" $values.existingSecretKeys.password (empty $values.existingSecret) -}}
{{ include "gateway-reconciler.secretEnv" (list (last .) $secret $key false) }}
{{- end }}

{{- define "gateway-reconciler.redisEnv" -}}
{{- $name := include "gateway-reconciler.name" (list . "redis") -}}
{{- $redis := .Values.redis -}}
{{- $keys := $redis.existingSecretKeys -}}
{{- if $redis.enabled -}}
- name: REDIS_URL
  value: redis://{{ $name }}.{{ .Release.Namespace }}.svc:6379
{{ include "gateway-reconciler.passwordEnv" (list . "redis" "REDIS_PASSWORD") }}
{{- else -}}
{{- if $redis.externalUrl -}}
{{ include "gateway-reconciler.secretEnv" (list "REDIS_URL" $name "url" false) }}
{{- else -}}
{{ include "gateway-reconciler.secretEnv" (list "REDIS_URL" $redis.existingSecret $keys.url false) }}
{{- end }}
{{- with $redis.existingSecret }}
{{ include "gateway-reconciler.secretEnv" (list "REDIS_PASSWORD" . $keys.password true) }}
{{ include "gateway-reconciler.secretEnv" (list "REDIS_SENTINEL_USERNAME" . ($keys.sentinelUsername | default "sentinel-username") true) }}
{{ include "gateway-reconciler.secretEnv" (list "REDIS_SENTINEL_PASSWORD" . $keys.sentinelPassword true) }}
{{- end }}
{{- end }}
{{- end }}
