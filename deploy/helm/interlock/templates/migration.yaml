{{- if .Values.migration.enabled }}
{{- /* The catalogue's values, since it reaches the same database and holds no other secret. */}}
{{- $values := (include "interlock.services" . | fromYaml).catalogue.values }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "interlock.metadata" (list . "migrate") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{ merge (include "interlock.selector" (list . "migrate") | fromYaml) $values.podLabels | toJson }}
      annotations: {{ toJson $values.podAnnotations }}
    spec:
      {{- include "interlock.pod" (list . $values) | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: migrate
          {{- include "interlock.container" (list . $values) | nindent 10 }}
          args: [migrate]
          env:
            {{- include "interlock.secretVariable" (list "DATABASE_URL" .Values.database) | nindent 12 }}
            {{- range $values.env }}
            - {{ toJson . }}
            {{- end }}
          volumeMounts: {{ toJson $values.volumeMounts }}
      volumes: {{ toJson $values.volumes }}
{{- end }}
