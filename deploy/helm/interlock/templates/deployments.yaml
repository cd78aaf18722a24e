{{- range $name, $service := include "interlock.services" . | fromYaml }}
{{- $values := $service.values }}
{{- $tls := and (eq $name "front-door") $.Values.tls.secretName }}
{{- $mutualTls := $.Values.mutualTls.secretName }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "interlock.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  # Callers find a new pod through DNS, so give it time to appear there before the next one goes.
  minReadySeconds: 30
  selector:
    matchLabels:
      {{- include "interlock.selector" (list $ $name) | nindent 6 }}
  template:
    metadata:
      labels: {{ merge (include "interlock.selector" (list $ $name) | fromYaml) $values.podLabels | toJson }}
      annotations: {{ merge (dict "checksum/settings" (toYaml $.Values.settings | sha256sum)) $values.podAnnotations | toJson }}
    spec:
      {{- include "interlock.pod" (list $ $values) | nindent 6 }}
      # Gives the pod an init process, which reaps what a script leaves behind.
      shareProcessNamespace: {{ eq $name "runtime" }}
      terminationGracePeriodSeconds: {{ $values.terminationGracePeriodSeconds }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "interlock.selector" (list $ $name) | nindent 14 }}
      containers:
        - name: {{ $name }}
          {{- include "interlock.container" (list $ $values) | nindent 10 }}
          args: [serve, {{ $name }}]
          ports:
            {{- if eq $name "front-door" }}
            - { name: http, containerPort: 7400 }
            {{- end }}
            - { name: grpc, containerPort: 7401 }
            - { name: health, containerPort: 7409 }
            - { name: metrics, containerPort: 9464 }
          env:
            - { name: INTERLOCK_CONFIG, value: /etc/interlock/interlock.yaml }
            - { name: INTERLOCK_HTTP_ADDRESS, value: '0.0.0.0:7400' }
            - { name: INTERLOCK_GRPC_ADDRESS, value: '0.0.0.0:7401' }
            - { name: INTERLOCK_HEALTH_ADDRESS, value: '0.0.0.0:7409' }
            - { name: INTERLOCK_METRICS_ADDRESS, value: '0.0.0.0:9464' }
            - { name: INTERLOCK_LOG_LEVEL, value: {{ $.Values.telemetry.logLevel }} }
            {{- range $service.peers }}
            - name: INTERLOCK_{{ upper . }}_ADDRESS
              value: {{ include "interlock.name" $ }}-{{ . }}.{{ $.Release.Namespace }}.svc:7401
            {{- end }}
            {{- include "interlock.secretVariable" (list "INTERLOCK_INTERNAL_SECRET" $.Values.internalSecret) | nindent 12 }}
            {{- if $service.database }}
            {{- include "interlock.secretVariable" (list "DATABASE_URL" $.Values.database) | nindent 12 }}
            {{- end }}
            {{- with $.Values.telemetry.otlpEndpoint }}
            - { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }} }
            {{- end }}
            {{- if $tls }}
            - { name: INTERLOCK_TLS_CERT, value: /etc/interlock-tls/tls.crt }
            - { name: INTERLOCK_TLS_KEY, value: /etc/interlock-tls/tls.key }
            {{- end }}
            {{- if $mutualTls }}
            - { name: INTERLOCK_MTLS_CERT, value: /etc/interlock-mtls/tls.crt }
            - { name: INTERLOCK_MTLS_KEY, value: /etc/interlock-mtls/tls.key }
            - { name: INTERLOCK_MTLS_CA, value: /etc/interlock-mtls/ca.crt }
            {{- end }}
            {{- range $values.env }}
            - {{ toJson . }}
            {{- end }}
          startupProbe:
            grpc: { port: 7409 }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            grpc: { port: 7409 }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: { port: 7409, service: liveness }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Keeps serving while the pod is taken out of its Services.
            preStop:
              sleep: { seconds: 5 }
          volumeMounts:
            - { name: settings, mountPath: /etc/interlock, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            {{- if $tls }}
            - { name: tls, mountPath: /etc/interlock-tls, readOnly: true }
            {{- end }}
            {{- if $mutualTls }}
            - { name: mutual-tls, mountPath: /etc/interlock-mtls, readOnly: true }
            {{- end }}
            {{- range $values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: settings, configMap: { name: {{ include "interlock.name" $ }}-settings } }
        - { name: tmp, emptyDir: {} }
        {{- if $tls }}
        - { name: tls, secret: { secretName: {{ quote $tls }} } }
        {{- end }}
        {{- if $mutualTls }}
        - { name: mutual-tls, secret: { secretName: {{ quote $mutualTls }} } }
        {{- end }}
        {{- range $values.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
