# For Argo CD and `helm template`, which cannot read the cluster and would make new passwords each time.
# Create both Secrets first, each with the key "password".
redis:
  existingSecret: redis-password
dashboard:
  existingSecret: dashboard-password
crds:
  # Set this to false where kubegems' CRDs are installed, or they are replaced.
  enabled: true
uninstallHook:
  # Before version 3.4, Argo CD waits forever for this hook's cluster-scoped objects when an Application is deleted.
  # After an uninstall, run this instead: gateway-reconciler release --system-namespace gateway-system
  enabled: false
