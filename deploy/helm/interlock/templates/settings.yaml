apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "interlock.metadata" (list . "settings") | nindent 2 }}
data:
  interlock.yaml: |
    {{- toYaml .Values.settings | nindent 4 }}
