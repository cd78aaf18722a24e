{{- range $name, $service := include "interlock.services" . | fromYaml }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "interlock.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "interlock.selector" (list $ $name) | nindent 6 }}
{{- with $service.values.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "interlock.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "interlock.name" $ }}-{{ $name }}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ .targetCpuPercent }} }
{{- end }}
{{- end }}
{{- end }}
