package templates

import (
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"
)

func TestRunawayTemplatesAreStopped(t *testing.T) {
	const big = `{{ $s := repeat 1000000 "x" }}`
	inWorld(t, func(_ *testing.T, w *world) {
		w.refuses(map[string]string{
			`{{ define "x" }}{{ template "x" }}{{ end }}{{ template "x" }}`:               "more than 100 deep",
			`{{ define "x" }}{{ executeTemplate "x" }}{{ end }}{{ executeTemplate "x" }}`: "more than 100 deep",
			strings.Repeat("{{ if 1 }}", 300) + strings.Repeat("{{ end }}", 300):          "nested more than 250 deep",

			big + `{{ range 17 }}{{ $s }}{{ end }}`:                     "output is larger than 16 MiB",
			big + `{{ range 99 }}{{ $s = print $s $s }}{{ end }}`:       "larger than 16 MiB",
			big + `{{ range 99 }}{{ $s = list $s $s }}{{ end }}`:        "larger than 16 MiB",
			big + `{{ range 300 }}{{ $t := print $s }}{{ end }}`:        "more than 256 MiB",
			big + `{{ replaceAll "x" $s $s }}`:                          "would be larger",
			big + `{{ regexReplaceAll ".+" (repeat 99 "$0") $s }}`:      "would be larger",
			big + `{{ printf (repeat 99 "%[1]s") $s }}`:                 "would be larger",
			big + `{{ until 99 | join $s }}`:                            "would be larger",
			big + `{{ split "" $s }}`:                                   "more than 100000 items",
			`{{ printf "%999999d" (until 99) }}`:                        "would be larger",
			`{{ repeat 99999999999 "x" }}`:                              "would be larger",
			`{{ indent 99999999999 "x" }}`:                              "would be larger",
			`{{ sockaddr "printf \"%9999999d%9999999d\" 1 1" }}`:        "would be larger",
			`{{ loop 99999999999 }}`:                                    "more than 100000 items",
			`{{ seq 99999999999 }}`:                                     "more than 100000 items",
			`{{ randAlpha 99999999999 }}`:                               "more than 100000 items",
			`{{ untilStep 9223372036854775806 9223372036854775807 9 }}`: "more than 100000 items",
			`{{ until 99999 | uniq }}`:                                  "too long to compare",

			`{{ $d := dict }}{{ set $d "d" $d }}`: "nested more than 100 deep",
			`{{ scratch.MapSet "m" "a" 1 }}{{ $m := scratch.Get "m" }}{{ scratch.MapSet "m" "a" $m }}{{ $m }}`:       "nested more than 100 deep",
			`{{ scratch.MapSet "m" "a" 1 }}{{ $m := scratch.Get "m" }}{{ scratch.MapSet "m" "a" $m }}{{ eq $m $m }}`: "nested more than 100 deep",

			`{{ range 1001 }}{{ nomadVarExists (print .) }}{{ end }}`: "more than 1000 different lookups",
			`{{ range 65 }}{{ file (print .) }}{{ end }}`:             "more than 64 files",
			`{{ divide 0 1 }}`: "error calling divide: integer divide by zero",
			`{{ toLower 1 }}`:  "argument 1 must be string, not int",
			`{{ toLower }}`:    "it takes 1 arguments, not 0",
		})
	})
}

func TestEndlessLoopsAreStopped(t *testing.T) {
	program, faults := compile(`{{ range 9999999999999 }}{{ end }}`, "", "", library())
	must.SliceEmpty(t, faults)
	r := &run{ctx: t.Context(), turns: maxTurns - 100}
	must.EqError(t, execute(r.link(program), &r.output), "line 1: loops and templates ran more than 1000000 times")
}

func TestASlowRenderingIsAbandoned(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		config := w.config(spec(`{{ env "slow" }}`))
		config.Resolve = func(string) (string, bool) {
			<-t.Context().Done()
			return "", false
		}
		set, err := New(config)
		must.NoError(t, err)
		defer set.Close()
		_, err = set.Render(t.Context())
		must.EqError(t, err, `template "local/out": rendering took more than 10s`)
	})
}

func TestSecretsStayOutOfErrorsAndNotes(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.put("app", "a=hunter2")
		cases := map[string]string{}
		for body, want := range map[string]string{
			`parseInt $s`:                  "invalid syntax",
			`parseJSON $s`:                 "not valid JSON, at byte 1",
			`parseYAML (print "*" $s)`:     "not valid YAML",
			`base64Decode $s`:              "illegal base64 data",
			`regexMatch (print "(" $s) ""`: "missing closing )",
			`mustToDate "2006" $s`:         "not shown",
			`urlParse (print ":" $s)`:      "not shown",
			`range $s }}{{ end`:            "range can't iterate over",
			`eq (list $s) (list $s)`:       "non-comparable type",
			`fail (print "bad " $s)`:       "bad *",
			`mustEnv $s`:                   "is not set",
			`sockaddr $s`:                  "unknown function",
			`file (print "../../" $s)`:     "leaves the allocation's directory",
			`executeTemplate $s`:           "no template",
		} {
			cases[`{{ $s := key "app/a" }}{{ `+body+` }}`] = want
		}
		w.refuses(cases)
		w.blocks(w.open(spec(`{{ nomadVar (print "users/" (key "app/a")) }}`)).Render, time.Minute)
		must.Eq(t, []string{`Template "local/out" is waiting for variable "users/*"`}, w.notes)
	})
}
