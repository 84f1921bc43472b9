{{- /* Mistakes that span several values. The schema could refuse them too, but not say how to mend them. */}}
{{- with .Values.redis }}
{{- if and .enabled (or .externalUrl .ca.existingSecret (dig "clientCertificate" "existingSecret" "" .)) }}
{{- fail "redis.externalUrl, redis.ca and redis.clientCertificate are for an external Redis; set redis.enabled=false, or unset them" }}
{{- end }}
{{- if not (or .enabled .externalUrl .existingSecret) }}
{{- fail "redis.enabled is false, so a Redis must be named; set redis.externalUrl or redis.existingSecret" }}
{{- end }}
{{- /* Not a pattern in the schema: its error would quote the URL, password and all. */}}
{{- if and .externalUrl (not (regexMatch "(?i)^(redis|valkey)s?(\\+(sentinel|cluster))?://." (trim .externalUrl))) }}
{{- fail "redis.externalUrl is malformed; start it with redis://, rediss://, redis+sentinel:// or redis+cluster://" }}
{{- end }}
{{- end }}
{{- with .Values.worker.autoscaling }}
{{- if and .enabled (gt (int .minReplicas) (int .maxReplicas)) }}
{{- fail "worker.autoscaling.minReplicas is above maxReplicas; lower it, or raise maxReplicas" }}
{{- end }}
{{- if and .enabled (eq .type "hpa") (not (or (dig "resources" "requests" "cpu" "" $.Values.worker) (dig "resources" "limits" "cpu" "" $.Values.worker))) }}
{{- fail "an HPA scales on a share of the CPU request; set worker.resources.requests.cpu" }}
{{- end }}
{{- end }}
{{- if and .Values.dashboard.ingress.enabled (not .Values.dashboard.ingress.host) }}
{{- fail "dashboard.ingress.enabled needs a host; set dashboard.ingress.host" }}
{{- end }}
