{{/* What the services' pods and the migration's have in common. Takes (list $ values). */}}
{{- define "interlock.pod" -}}
{{- $values := last . -}}
automountServiceAccountToken: false
# Service links would add INTERLOCK_* variables of their own.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- range $field := list "serviceAccountName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "interlock.container" -}}
{{- $ := first . -}}
{{- $values := last . -}}
image: {{ $values.image | default (printf "%s:%s" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion)) | quote }}
imagePullPolicy: {{ $.Values.image.pullPolicy }}
resources: {{ toJson $values.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- with $values.envFrom }}
envFrom: {{ toJson . }}
{{- end }}
{{- end -}}

{{/* Takes (list NAME reference). */}}
{{- define "interlock.secretVariable" -}}
- name: {{ first . }}
  valueFrom:
    secretKeyRef: { name: {{ (last .).secretName | quote }}, key: {{ (last .).key | quote }} }
{{- end -}}
