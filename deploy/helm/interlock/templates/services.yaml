apiVersion: v1
kind: Service
metadata:
  name: {{ include "interlock.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "interlock.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "interlock.selector" (list . "front-door") | nindent 4 }}
  ports:
    - { name: http, port: 7400, targetPort: http }
    - { name: grpc, port: 7401, targetPort: grpc }
{{- range $name, $_ := include "interlock.services" . | fromYaml }}
---
# Headless, so that a gRPC client sees every pod and balances call by call.
apiVersion: v1
kind: Service
metadata:
  {{- include "interlock.metadata" (list $ $name) | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "interlock.selector" (list $ $name) | nindent 4 }}
  ports:
    - { name: grpc, port: 7401, targetPort: grpc }
{{- end }}
