{{- if .Values.telemetry.prometheusOperator }}
{{- $metadata := merge (include "interlock.metadata" (list . "monitoring") | fromYaml) (dict "labels" .Values.telemetry.labels) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels:
      {{- include "interlock.releaseLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.telemetry.grafanaDashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ merge (include "interlock.metadata" (list . "dashboard") | fromYaml) (dict "labels" (dict "grafana_dashboard" "1")) | toJson }}
data:
  interlock.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
