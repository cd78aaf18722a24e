{{- if .Values.networkPolicy.enabled }}
{{- $services := include "interlock.services" . | fromYaml }}
{{- range $name, $_ := $services }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "interlock.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "interlock.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- if eq $name "front-door" }}
    - ports: [{ port: http }, { port: grpc }]
      from: {{ toJson $.Values.networkPolicy.frontDoorFrom }}
    {{- else }}
    - ports: [{ port: grpc }]
      from:
        {{- range $caller, $service := $services }}
        {{- if has $name $service.peers }}
        - podSelector:
            matchLabels:
              {{- include "interlock.selector" (list $ $caller) | nindent 14 }}
        {{- end }}
        {{- end }}
    {{- end }}
    - ports: [{ port: metrics }]
      from: {{ toJson $.Values.networkPolicy.metricsFrom }}
{{- end }}
{{- end }}
