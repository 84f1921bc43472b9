{{- define "gateway-reconciler.uninstallRules" }}
cluster:
  - { apiGroups: [gateway-reconciler.dev], resources: [tenantpolicies], verbs: [list, get, patch] }
  {{- if eq .Values.mode "full" }}
  - { apiGroups: [gems.kubegems.io], resources: [tenantgateways], verbs: [list, get, patch] }
  {{- end }}
system:
  - { apiGroups: [''], resources: [pods], verbs: [list] }
  {{- if .Values.multicluster.enabled }}
  - { apiGroups: [''], resources: [secrets], verbs: [list] }
  {{- end }}
{{- end }}

{{- /* A member may be in full mode even if the installation is not. A dry run adds no finalizer, so any that exist are kubegems'. */}}
{{- if and .Values.uninstallHook.enabled (not .Values.dryRun) (or (eq .Values.mode "full") .Values.multicluster.enabled) }}
{{- $worker := .Values.worker }}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- include "gateway-reconciler.account" (dict "root" . "component" "uninstall" "rules" (include "gateway-reconciler.uninstallRules" .) "annotations" $hook "accountAnnotations" $worker.serviceAccountAnnotations) }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "gateway-reconciler.metadata" (dict "root" . "component" "uninstall" "annotations" (merge (dict "helm.sh/hook-weight" "1" "helm.sh/hook-output-log-policy" "hook-failed") $hook)) | nindent 2 }}
spec:
  backoffLimit: 1
  activeDeadlineSeconds: {{ add 600 .Values.uninstallHook.waitSeconds }}
  template:
    metadata: {{- include "gateway-reconciler.podMetadata" (dict "root" . "component" "uninstall" "values" (dict "podLabels" $worker.podLabels "podAnnotations" .Values.uninstallHook.podAnnotations)) | nindent 6 }}
    spec:
      {{- include "gateway-reconciler.podSettings" (list . $worker) | nindent 6 }}
      serviceAccountName: {{ include "gateway-reconciler.name" (list . "uninstall") }}
      restartPolicy: Never
      containers:
        - name: release
          {{- include "gateway-reconciler.containerSettings" (list . .Values.image $worker.resources) | nindent 10 }}
          args:
            - release
            {{- include "gateway-reconciler.clusterArgs" . | nindent 12 }}
            - --wait-for-pods=app.kubernetes.io/name={{ .Chart.Name }},app.kubernetes.io/instance={{ .Release.Name }},app.kubernetes.io/component in (watcher,worker)
            - --wait-timeout={{ .Values.uninstallHook.waitSeconds }}s
          {{- with $worker.extraEnv }}
          env: {{- include "gateway-reconciler.lastOfEachName" . | nindent 12 }}
          {{- end }}
          {{- with $worker.extraVolumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $worker.extraVolumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
