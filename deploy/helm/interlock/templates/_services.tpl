{{/* The four services: who calls whom, and each one's values merged over the defaults. */}}
{{- define "interlock.services" -}}
{{- $services := dict
  "front-door" (dict "key" "frontDoor" "database" false "peers" (list "catalogue" "hydrator" "runtime"))
  "runtime" (dict "key" "runtime" "database" true "peers" (list "catalogue" "hydrator"))
  "hydrator" (dict "key" "hydrator" "database" false "peers" (list "catalogue"))
  "catalogue" (dict "key" "catalogue" "database" true "peers" (list)) -}}
{{- range $services -}}
{{- $_ := set . "values" (mergeOverwrite (deepCopy $.Values.defaults) (get $.Values .key)) -}}
{{- end -}}
{{- toYaml $services -}}
{{- end -}}
