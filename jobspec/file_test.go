package jobspec

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
	"golang.org/x/text/encoding/unicode"

	"github.com/drover-sched/drover/structs"
)

func shop(t testing.TB) string {
	text, err := os.ReadFile("testdata/shop.nomad.hcl")
	must.NoError(t, err)
	return string(text)
}

func TestJSONGivesTheSameJob(t *testing.T) {
	fromHCL := parse(t, shop(t), Options{})
	want, _, err := fromHCL.Job()
	must.NoError(t, err)
	bare, err := fromHCL.MarshalJSON()
	must.NoError(t, err)

	for _, text := range []string{string(bare), `{"EnforceIndex": false, "job": ` + string(bare) + `}`} {
		file := parse(t, text, Options{})
		got, _, err := file.Job()
		must.NoError(t, err)
		must.Eq(t, want, got)
		must.Eq(t, "json", file.Source().Format)
		again, err := file.MarshalJSON()
		must.NoError(t, err)
		must.Eq(t, string(bare), string(again), must.Sprint("Job must not change the file"))
	}
}

func TestEncodingChangesNothing(t *testing.T) {
	for _, text := range []string{inConfig("v = <<-E\n  a\n  ${b}\n  E"), "{\n\"ID\": \"é\"\n}\n"} {
		want := parse(t, text, Options{})
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		must.NoError(t, err)
		for _, variant := range []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), utf16} {
			got := parse(t, variant, Options{})
			must.Eq(t, written(t, want, ""), written(t, got, ""))
			must.Eq(t, want.Source(), got.Source())
		}
	}
}

func TestJSONFaults(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"ID\": \"a\",\n}":                 `f:3: invalid JSON: invalid character '}' looking for beginning of object key string; remove the comma before it`,
		"{\n\"ID\": \"\xe9\"}":                 `f:2: the text is not UTF-8; save the file as UTF-8`,
		"[]":                                   `f:1: the job must be an object in { }, not []`,
		`{"Job": null}`:                        `f:1: the file has no job: "Job" is null`,
		"{\"Job\": {\n\"Priorty\": 1}}":        `f:2: Job has no field "Priorty" (did you mean "Priority"?)`,
		`{"Groups": []}`:                       `f:1: the job has no field "Groups" (did you mean "TaskGroups"?)`,
		"{\"Meta\": {\n\"a\": 1}}":             `f:2: Meta["a"] must be a string, not 1`,
		"{\"TaskGroups\": [\nnull]}":           `f:2: an element of TaskGroups is null; remove it`,
		"{\"Update\": {\n\"Stagger\":\"1s\"}}": `f:2: Stagger must be a whole number of nanoseconds, like 30000000000 for 30s, not "1s"`,
		"{\"ID\": 1,\n\"Stop\": {}}":           "f:1: ID must be a string, not 1\nf:2: Stop must be true or false, not {}",
	} {
		must.Eq(t, want, refusal(t, text, Options{}))
	}
}

func TestJSONAcceptsWhatNomadWrites(t *testing.T) {
	text := `{"ID": "a", "Version": 3, "VaultToken": "", "TaskGroups": [{"Services": [{"Name": "s", "Namespace": "default"}]}]}`
	must.Eq(t, `[{"Name":"s"}]`, written(t, parse(t, text, Options{}), groupPath+"Services"))
}

func TestLocate(t *testing.T) {
	files := map[string]string{"HCL": `job "j" {
  update {
    canary = 1
  }
  group "g" {
    constraint {}
    constraint {
      value = 1
    }
    network {
      port "p" { static = 1 }
    }
    task "t" {
      resources {
        memory = 1
      }
    }
  }
}`, "JSON": `{"Job": {
  "Update": {
    "Canary": 1
  },
  "TaskGroups": [{
    "Constraints": [{},
    {
      "RTarget": "1"
    }],
    "Networks": [{
      "ReservedPorts": [{"Value": 1, "Label": "p"}]
    }],
    "Tasks": [{
      "Resources": {
        "MemoryMB": 1,
        "CPU": null},
      "Name": "t"}],
    "Name": "g"}]
}}`}
	for format, text := range files {
		file := parse(t, text, Options{})
		for path, want := range map[string]string{
			`priority`:                            "f:1",
			`group "g"/count`:                     "f:5",
			`group "g"/update/canary`:             "f:3",
			`group "g"/constraint`:                "f:6",
			`group "g"/constraint #2/value`:       "f:8",
			`group "g"/network/port "p"/static`:   "f:11",
			`group "g"/task "t"/resources/memory`: "f:15",
			`group "g"/task "t"/resources/cpu`:    "f:14",
		} {
			must.Eq(t, want, file.Locate(structs.Problem{Field: strings.Split(path, "/")}), must.Sprint(format, " ", path))
		}
	}
}

func TestInvalidJobNamesTheLine(t *testing.T) {
	file := parse(t, inJob("task \"t\" {\ndriver = \"raw_exec\"\nresources {\nmemory = 1\n}\n}"), Options{})
	_, _, err := file.Job()
	must.ErrorIs(t, err, structs.ErrInvalid)
	must.StrHasPrefix(t, `f:5: group "t" > task "t" > resources > memory: `, err.Error())
	listed, ok := errors.AsType[*structs.Error](err)
	must.True(t, ok)
	must.Len(t, 1, listed.Problems)
}

func TestIgnoredArgumentWarns(t *testing.T) {
	file := parse(t, inTask("driver = \"raw_exec\"\nconstraint {\nattribute = meta.a\nvalue = 1\nis_set = true\n}"), Options{})
	_, warnings, err := file.Job()
	must.NoError(t, err)
	must.SliceNotEmpty(t, warnings)
	must.Eq(t, `has no effect as an argument; write operator = "is_set"`, warnings[0].Message)
	must.Eq(t, "f:8", file.Locate(warnings[0]))
}
