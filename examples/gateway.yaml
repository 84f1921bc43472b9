# A gateway whose Service and Deployment you make yourself, here a plain nginx. Only its status is written.
# The three objects share one name, and the Service and the Deployment are in the gateway namespace.
apiVersion: gems.kubegems.io/v1beta1
kind: TenantGateway
metadata:
  name: example
spec:
  tenant: acme
  provider: existing
  # With this provider, nothing is made from the next three fields.
  type: NodePort
  replicas: 1
  ingressClass: example-acme
---
apiVersion: v1
kind: Service
metadata:
  name: example
  namespace: kubegems-gateway
spec:
  type: NodePort
  selector:
    app: example
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: example
  namespace: kubegems-gateway
spec:
  replicas: 1
  selector:
    matchLabels:
      app: example
  template:
    metadata:
      labels:
        app: example
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: nginx
          image: docker.io/nginxinc/nginx-unprivileged:stable-alpine
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /
              port: http
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
