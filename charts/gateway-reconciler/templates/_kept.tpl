{{/*
The metadata of a cluster-scoped object that outlives the release. Deleting a CRD or the gateway namespace
would take every gateway down, and a proxy that restarts without its roles would serve nothing.
Takes (list $ COMPONENT NAME).
*/}}
{{- define "gateway-reconciler.keptMetadata" -}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" "kustomize.toolkit.fluxcd.io/prune" "disabled" -}}
{{ include "gateway-reconciler.metadata" (dict "root" (first .) "component" (index . 1) "name" (last .) "namespace" "" "annotations" $keep) }}
{{- end }}

{{/*
Takes (list $ API_VERSION KIND NAME). Not empty if that object is absent, or this release installed it.
A CRD that kubegems or its operator has applied over ours keeps Helm's annotations, but gains controller-gen's.
*/}}
{{- define "gateway-reconciler.absentOrOurs" -}}
{{- $release := (first .).Release -}}
{{- $installed := lookup (index . 1) (index . 2) "" (last .) -}}
{{- $marks := $installed | dig "metadata" "annotations" dict -}}
{{- $installedByUs := and (eq (get $marks "meta.helm.sh/release-name") $release.Name) (eq (get $marks "meta.helm.sh/release-namespace") $release.Namespace) -}}
{{- if or (empty $installed) (and $installedByUs (not (hasKey $marks "controller-gen.kubebuilder.io/version"))) -}}
true
{{- end -}}
{{- end }}
