{{- $scaling := .Values.worker.autoscaling }}
{{- $worker := include "gateway-reconciler.name" (list . "worker") }}
{{- if and $scaling.enabled (eq $scaling.type "hpa") }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "gateway-reconciler.metadata" (dict "root" . "component" "worker") | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ $worker }}
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: {{ $scaling.targetCPUUtilizationPercentage }}
  {{- with $scaling.behavior }}
  behavior: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- else if $scaling.enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "gateway-reconciler.metadata" (dict "root" . "component" "worker") | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ $worker }}
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  {{- $hpa := dict }}
  {{- with $scaling.behavior }}
  {{- $_ := set $hpa "behavior" . }}
  {{- end }}
  {{- /* KEDA would name the HPA keda-hpa-NAME, and refuses more than 63 characters. */}}
  {{- if gt (len $worker) 54 }}
  {{- $_ := set $hpa "name" $worker }}
  {{- end }}
  {{- with $hpa }}
  advanced:
    horizontalPodAutoscalerConfig: {{- toYaml . | nindent 6 }}
  {{- end }}
  triggers:
    - type: metrics-api
      metricType: AverageValue
      metadata:
        url: http://{{ include "gateway-reconciler.name" (list . "watcher") }}.{{ .Release.Namespace }}.svc:8080/api/backlog
        valueLocation: runnable
        targetValue: {{ int $scaling.targetRunnable | quote }}
{{- end }}
