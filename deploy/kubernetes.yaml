# A cluster of three workers. Set the image and the brokers, and then: kubectl apply --filename deploy/kubernetes.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: culvert
data:
  worker.properties: |
    bootstrap.servers=kafka:9092
    group.id=culvert
    config.storage.topic=culvert-configs
    offset.storage.topic=culvert-offsets
    status.storage.topic=culvert-statuses
    exactly.once.source.support=enabled
    key.converter=org.apache.kafka.connect.storage.StringConverter
    value.converter=org.apache.kafka.connect.json.JsonConverter
    # `${secrets:/etc/culvert-secrets:NAME}` in a connector's config is the entry NAME of the Secret `culvert`.
    config.providers=secrets
    config.providers.secrets.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
    config.providers.secrets.param.allowed.paths=/etc/culvert-secrets
    # Whoever reaches this port can run connectors: see "Passwords" in docs/worker.md.
    listeners=http://:8083
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: culvert
spec:
  replicas: 3
  selector:
    matchLabels: {app: culvert}
  template:
    metadata:
      labels: {app: culvert}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8083"}
    spec:
      # A stop stores all that has been read. A kill after this loses nothing either.
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      containers:
        - name: culvert
          image: culvert:latest
          imagePullPolicy: IfNotPresent
          env:
            - {name: CULVERT_LOG_FORMAT, value: json}
          ports:
            - {name: rest, containerPort: 8083}
          # A worker is "starting" for as long as the brokers are away.
          startupProbe:
            httpGet: {path: /health, port: rest}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /health, port: rest}
          livenessProbe:
            httpGet: {path: /health, port: rest}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/culvert}
            # Kubernetes renews these files when the Secret changes, which it does not under a `subPath`.
            - {name: secrets, mountPath: /etc/culvert-secrets, readOnly: true}
            - {name: spill, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: culvert}}
        - {name: secrets, secret: {secretName: culvert, optional: true}}
        - {name: spill, emptyDir: {sizeLimit: 5Gi}}
---
apiVersion: v1
kind: Service
metadata:
  name: culvert
spec:
  selector: {app: culvert}
  ports:
    - {name: rest, port: 8083, targetPort: rest}
