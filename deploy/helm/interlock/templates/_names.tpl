{{- define "interlock.name" -}}
{{- ternary .Release.Name (printf "%s-interlock" .Release.Name) (contains "interlock" .Release.Name) | trunc 43 | trimSuffix "-" -}}
{{- end -}}

{{- define "interlock.releaseLabels" -}}
app.kubernetes.io/name: interlock
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "interlock.labels" -}}
{{ include "interlock.releaseLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* These two take (list $ component). */}}
{{- define "interlock.selector" -}}
{{ include "interlock.releaseLabels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "interlock.metadata" -}}
name: {{ include "interlock.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace }}
labels:
  {{- include "interlock.labels" (first .) | nindent 2 }}
  app.kubernetes.io/component: {{ last . }}
{{- end -}}
