export const Values = {
  off: false,
  zero: 0,
  blank: '',
  name: 'a+b',
  none: [],
  nothing: {},
  list: ['x', 'y'],
  map: { b: 2, a: { deep: 'yes' } },
};

/** What Go's own engine must give too. */
export const GO_CASES = [
  ['a \n {{- "b" -}} \n c', 'abc'],
  ['a {{ -3 }} {{/* "}} */}}b {{- /* x */ -}} c', 'a -3 bc'],
  ['{{ "}}" }}{{ `a\\n` }}{{ "\\"" }}', '}}a\\n"'],
  ['{{ range $v := .Values.list }}{{ $v }}{{ . }}{{ $.Values.zero }}{{ end }}', 'xx0yy0'],
  ['{{ range $k, $v := .Values.map }}{{ $k }}={{ $v }};{{ end }}', 'a=map[deep:yes];b=2;'],
  ['{{ range .Values.none }}x{{ else }}empty{{ end }}', 'empty'],
  [
    '{{ with .Values.map.a }}{{ .deep }}{{ end }}{{ with .Values.gone }}x{{ else }}{{ .Values.name }}{{ end }}',
    'yesa+b',
  ],
  ['{{ if .Values.off }}1{{ else if .Values.zero }}2{{ else if .Values.name }}3{{ else }}4{{ end }}', '3'],
  ['{{ if or .Values.blank .Values.none .Values.nothing .Values.gone }}true{{ else }}false{{ end }}', 'false'],
  ['{{ if and .Values.off .Values.name.field }}x{{ end }}{{ and 1 "last" }}{{ or 0 "first" 2 }}', 'lastfirst'],
  ['{{ $x := 1 }}{{ if true }}{{ $x := 2 }}{{ end }}{{ $x }}{{ if true }}{{ $x = 3 }}{{ end }}{{ $x }}', '13'],
  ['{{ index .Values "map" "a" "deep" }} {{ index .Values.list 1 }} {{ (index .Values "map").b }}', 'yes y 2'],
  ['{{ toString (index .Values "gone") }} {{ .Values.list }} {{ not .Values.off }}', '<nil> [x y] true'],
  ['{{ eq .Values.name "z" "a+b" }} {{ ne (toString .Values.off) "false" }}', 'true false'],
  ['{{ printf "%s-%d-%v%%%q" .Values.name 7 true "q" | replace "+" "_" | trunc 6 | trimSuffix "-" }}', 'a_b-7'],
  ['{{ trunc -2 "abc" }}{{ "x" | nindent 2 }}', 'bc\n  x'],
  ['{{ .Values.gone | default "d" }}{{ default "e" .Values.blank }}', 'de'],
];
