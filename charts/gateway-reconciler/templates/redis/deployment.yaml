{{- if .Values.redis.enabled }}
{{- $redis := .Values.redis }}
{{- $checksum := include "gateway-reconciler.redisSecretData" . | sha256sum }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "gateway-reconciler.metadata" (dict "root" . "component" "redis") | nindent 2 }}
spec:
  replicas: 1
  # During a rolling update, two Valkeys behind one Service would each hold a part of the queue.
  strategy:
    type: Recreate
  selector:
    matchLabels: {{- include "gateway-reconciler.selectorLabels" (list . "redis") | nindent 6 }}
  template:
    metadata: {{- include "gateway-reconciler.podMetadata" (dict "root" . "component" "redis" "values" $redis "annotations" (dict "checksum/secrets" $checksum)) | nindent 6 }}
    spec:
      {{- include "gateway-reconciler.podSettings" (list . $redis) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: valkey
          {{- include "gateway-reconciler.containerSettings" (list . $redis.image $redis.resources) | nindent 10 }}
          # The password goes in by standard input, to stay out of process lists.
          command:
            - sh
            - -c
            - |
              password=$(printf %s "$REDIS_PASSWORD" | tr -d '\r\n' | sed 's/["\\]/\\&/g')
              : "${password:?is empty; put one in the Secret that redis.existingSecret names}"
              exec valkey-server - "$@" <<END
              requirepass "$password"
              END
            - valkey
          args:
            - --port
            - '6379'
            - --maxmemory
            - {{ quote $redis.maxMemory }}
            - --maxmemory-policy
            - noeviction
            - --save
            - ''
            - --appendonly
            - 'no'
          env: {{- include "gateway-reconciler.passwordEnv" (list . "redis" "REDIS_PASSWORD") | nindent 12 }}
          ports:
            - name: redis
              containerPort: 6379
          livenessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 2
            timeoutSeconds: 5
{{- end }}
