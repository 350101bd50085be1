package templates

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestHelpers(t *testing.T) {
	const document = "`{\"a\":{\"b\":[1,2]},\"c\":\"<\"}` | parseJSON"
	inWorld(t, func(_ *testing.T, w *world) {
		w.renders(map[string]string{
			`{{ env "NOMAD_PORT_http" }} {{ env "meta.rack" }} [{{ env "PATH" }}] ${x}`:      "8080 r1 [] ${x}",
			`{{ envOrDefault "EMPTY" "d" }},{{ envOrDefault "X" "d" }},{{ or (env "X") 5 }}`: ",d,5",

			`{{ ` + document + ` | toJSON }}`:          `{"a":{"b":[1,2]},"c":"\u003c"}`,
			`{{ ` + document + ` | toUnescapedJSON }}`: `{"a":{"b":[1,2]},"c":"<"}`,
			`{{ ` + document + ` | toYAML }}`:          "a:\n  b:\n  - 1\n  - 2\nc: <",
			`{{ (` + document + `).none }}`:            "<no value>",
			`{{ "a: {b: 1}" | parseYAML | toTOML }}`:   "[a]\n  b = 1",
			`{{ list 1 | toJSONPretty }}`:              "[\n  1\n]",

			`{{ "a?>" | base64Encode }} {{ "a?>" | base64URLEncode }} {{ base64Decode "YQ==" }}`: "YT8+ YT8- a",
			`{{ md5sum "" | trunc 8 }} {{ sha256Hex "" | trunc 8 }}`:                             "d41d8cd9 e3b0c442",

			`{{ " a,b " | split "," | join "+" | toUpper }} {{ "" | split "," | len }}`:            "A+B 0",
			`{{ "a:1,b:2" | splitToMap "," ":" | keys }} {{ (sprig_split "," "a,b")._1 }}`:         "[a b] b",
			`{{ "a.b" | replaceAll "." "_" | regexReplaceAll "(a)_" "$1-" }} {{ toTitle "a bC" }}`: "a-b A BC",
			`{{ "a\n\nb" | indent 1 }}|{{ "a\n\nb" | sprig_indent 1 }}`:                            " a\n\n b| a\n \n b",
			`{{ "ab" | regexMatch "^a" }} {{ parseBool "true" }} {{ parseInt "" }}`:                "true true 0",

			`{{ 5 | subtract 2 }} {{ 5 | divide 2 }} {{ 5 | divide 2.0 }} {{ 5 | modulo 3 }} {{ minimum 1 2 }}`:  "3 2 2.5 2 1",
			`{{ env "NOMAD_PORT_http" | add 1 }} {{ repeat (add 1 1) "x" }} {{ sprig_add 1 2 3 }}`:               "8081 xx 6",
			`{{ range loop 2 }}{{ . }}{{ end }} {{ range loop 5 7 }}{{ . }}{{ end }} {{ slice "abc" 1 }}`:        "01 56 bc",
			`{{ range 9 }}{{ if eq . 1 }}{{ continue }}{{ else if eq 3 . }}{{ break }}{{ end }}{{ . }}{{ end }}`: "02",

			`{{ $l := list "a" 1 }}{{ $l | contains "a" }} {{ in $l 1.0 }} {{ "abc" | contains "x" }}`:                             "true true false",
			`{{ $l := list "a" }}{{ $v := list "a" "b" }}{{ containsAll $v $l }} {{ containsAny $v $l }} {{ containsNone $v $l }}`: "false true false",
			`{{ mergeMap (dict "a" 1) (dict "a" 2 "b" 2) }} {{ mergeMapWithOverride (dict "a" 1) (dict "a" 2) }}`:                  "map[a:1 b:2] map[a:2]",
			`{{ dict "a/b" 1 | explodeMap }} {{ eq nil (dict).x }} {{ 1 | eq 1 }} {{ and 0 (fail "no") }}`:                         "map[a:map[b:1]] true true 0",

			`{{ scratch.Set "a" 1 }}{{ scratch.SetX "a" 2 }}{{ scratch.Get "a" }} {{ scratch.Key "b" }}`:                              "1 false",
			`{{ scratch.MapSet "m" "b" 2 }}{{ scratch.MapSetX "m" "a" 1 }}{{ scratch.MapSetX "m" "a" 3 }}{{ scratch.MapValues "m" }}`: "[1 2]",
			`{{ define "x" }}<{{ . }}>{{ end }}{{ executeTemplate "x" "a" | toUpper }}{{ template "x" 1 }}`:                           "<A><1>",
			`{{ timestamp }} {{ timestamp "2006" }} {{ timestamp "unix" }} {{ now.UTC.Year }}`:                                        "2000-01-01T00:00:00Z 2000 946684800 2000",
			`{{ sockaddr "GetAllInterfaces | include \"network\" \"127.0.0.1/32\" | limit 0 | join \"name\" \",\"" }}.`:               ".",
			`{{ sockaddr "GetAllInterfaces | include \"flags\" \"loopback\" | include \"type\" \"IPv4\" | attr \"address\"" }}`:       "127.0.0.1",
			`{{ printf "%03d %-3s|%[1]d" 7 "a" }} {{ urlquery "a b" }}`:                                                               "007 a  |7 a+b",
			`{{ trim " a " }} {{ "xax" | trim "x" }}`:                                                                                 "a a",
			`{{ hmacSHA256Hex "key" "msg" | trunc 16 }}`:                                                                              "108c2ab4adc527ea",
			`{{ toTitle "foo_bar baz-qux o'neil" }}`:                                                                                  "Foo_bar Baz-Qux O'neil",
			`{{/* nothing */}}`:                                                                                                       "",
		})
	})
}

func TestVariablesAndKeys(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.put("app", `a=x"y`, "b=2", "value=lone")
		w.put("app/db", "host=h")
		w.put("apple", "c=3")
		w.put("app@prod", "a=p")
		with := func(body string) string { return `{{ with nomadVar "app" }}` + body + `{{ end }}` }
		w.renders(map[string]string{
			with(`{{ .a }} {{ .a | toJSON }} {{ .a.Value | toUpper }} {{ .b | parseInt }} {{ index . "b" }}`):              `x"y "x\"y" X"Y 2 2`,
			with(`[{{ .none }}{{ .none.Value }}] {{ or .none "d" }} {{ .none | default "d" }} {{ eq .b "2" }}`):            "[] d d true",
			with(`{{ .Keys }} {{ index .Values 1 }} {{ (index .Tuples 1).K }} {{ .Metadata.Path }} {{ .Parent.Items.b }}`): "[a b value] 2 b app 2",
			with(`{{ range $k, $v := . }}{{ $k }}{{ .Key }}={{ $v }};{{ end }}`):                                           `aa=x"y;bb=2;valuevalue=lone;`,
			`{{ nomadVar "app/db" | toJSON }} {{ nomadVar "app/db" | toYAML }} {{ nomadVar "app/db" | toTOML }}`:           `{"host":"h"} host: h host = "h"`,

			`{{ (nomadVar "app@prod").a }} {{ nomadVarExists "app" }} {{ nomadVarExists "none" }}`: "p true false",
			`{{ nomadVarList }} {{ nomadVarListSafe "app/" }} {{ nomadVarList "none" }}`:           "[app app/db apple] [app/db] []",

			`{{ key "app/db/host" }} {{ key "/app/b@dc1" }} {{ key "app" }}`:                           "h 2 lone",
			`{{ keyExists "app/none" }} {{ keyOrDefault "no/ne" "d" }} {{ keyOrDefault "app/b" "d" }}`: "false d 2",
			`{{ range ls "app/" }}{{ .Key }} {{ end }}{{ ls "none" }}`:                                 "a b value []",
			`{{ range tree "app" }}{{ .Path }}:{{ .Key }} {{ end }}`:                                   "app/a:a app/b:b app/db/host:db/host app/value:value ",
			`{{ (tree "app" | explode).db.host }} {{ (tree "app" | byKey).db.host.Value }}`:            "h h",
		})
		for _, data := range []string{`{{ nomadVarListSafe "none" }}`, `{{ safeLs "none" }}`, `{{ safeTree "none" }}`} {
			w.blocks(w.open(spec(data)).Render, time.Minute)
		}
		strict := spec("\n" + with("{{ .none }}"))
		strict.ErrorOnMissingKey = true
		_, err := w.try(strict)
		must.EqError(t, err, `template "local/out": line 2: map has no entry for key "none"`)
	})
}

func TestServices(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		add := func(name string, port int, dc string, status structs.CheckStatus, tags ...string) {
			w.instances = append(w.instances, structs.ServiceInstance{
				ID: fmt.Sprint(port), NodeName: "n1", NodeID: "node-id", Datacenter: dc,
				Endpoint: structs.Endpoint{
					Name: name, Address: "10.0.0.1", Port: port, Tags: tags, Meta: map[string]string{"v": dc},
					Checks: []structs.CheckState{{Name: "up", Status: status}},
				},
			})
		}
		add("db", 5, "dc1", structs.CheckPassing, "sql")
		add("web", 1, "dc1", structs.CheckPassing, "v1.2", "blue")
		add("web", 2, "dc2", structs.CheckPassing, "green")
		add("web", 3, "dc1", structs.CheckWarning)
		add("web", 4, "dc1", structs.CheckPending)
		ports := func(call string) string { return `{{ range ` + call + ` }}{{ .Port }}{{ end }}` }
		w.renders(map[string]string{
			ports(`service "web"`): "12", ports(`service "web|any"`): "1234", ports(`service "web" "any"`): "1234",
			ports(`service "web|passing,warning"`): "123", ports(`service "web|critical"`): "4",
			ports(`service "green.web"`): "2", ports(`service "v1.2.web@dc1~_agent"`): "1", ports(`service "web@dc2"`): "2",
			ports(`service "none"`): "", ports(`nomadService "web"`): "1234", ports(`nomadService "blue.web"`): "1",
			ports(`(service "web" | byTag).green`): "2", ports(`(service "web" | byMeta "v").dc1`): "1",

			`{{ nomadService 2 "key" "web" | len }} {{ nomadService 9 "key" "web" | len }}`:                                                "2 4",
			`{{ range service "db" }}{{ .Node }} {{ .Address }} {{ .Status }} {{ .ServiceMeta.v }}{{ end }}`:                               "n1 10.0.0.1 passing dc1",
			`{{ range nomadServices }}{{ if .Tags | contains "sql" }}{{ range nomadService .Name }}{{ .Node }}{{ end }}{{ end }}{{ end }}`: "node-id",
			`{{ range services }}{{ .Name }}:{{ .Tags | join "," }} {{ end }}`:                                                             "db:sql web:blue,v1.2 ",
		})
		w.refuses(map[string]string{`{{ service "web|well" }}`: "a status must be", `{{ service "" }}`: "name is empty"})
	})
}

func TestRendezvousHashingMovesOnlyWhatItMust(t *testing.T) {
	var all []instance
	for i := range 5 {
		all = append(all, instance{ID: fmt.Sprint(i)})
	}
	chosen := map[string]int{}
	for key := range 500 {
		before := choose(slices.Clone(all), 1, fmt.Sprint(key))[0].ID
		after := choose(slices.Clone(all[1:]), 1, fmt.Sprint(key))[0].ID
		must.True(t, before == after || before == "0")
		chosen[before]++
	}
	for _, i := range all {
		must.Between(t, 70, chosen[i.ID], 130)
	}
}

func TestCheck(t *testing.T) {
	check := func(data string) string {
		var messages []string
		for _, problem := range Check(spec(data)) {
			messages = append(messages, problem.String())
		}
		return strings.Join(messages, "\n")
	}
	must.Eq(t, "", check(readsApp+`{{ len "" | sprig_toJson }}`))
	must.Eq(t, "data: line 2: unexpected EOF", check("\n{{ if true }}"))
	must.Eq(t, `data: line 1: unknown function "nomadVars" (did you mean "nomadVar"?)`+"\n"+
		`data: line 2: function "secret" is not supported: `+noVault,
		check("{{ nomadVars }}\n{{ define `x` }}{{ (secret `a`).Data }}{{ end }}\n{{ secret `b` }}"))
	for _, name := range []string{"sprig_env", "expandenv", "sprig_expandenv", "getHostByName", "sprig_getHostByName", "plugin", "writeToFile", "connect"} {
		must.StrContains(t, check("{{ "+name+" }}"), "is not supported")
	}
	must.StrContains(t, check("{{ "+hookLeave+" }}"), "unknown function")
}
