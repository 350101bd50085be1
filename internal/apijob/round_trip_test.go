package apijob

import (
	"encoding/json"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"pgregory.net/rapid"

	"github.com/drover-sched/drover/structs"
)

// fill draws every field by reflection, so that a field added to the records
// fails the round trip until it is converted both ways.
func fill(t *rapid.T, v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, "flag"))
	case reflect.String:
		v.SetString(rapid.SampledFrom([]string{"", "a", "b", "${c}"}).Draw(t, "text"))
	case reflect.Int, reflect.Int64:
		v.SetInt(rapid.Int64Range(0, 100).Draw(t, "number"))
	case reflect.Pointer:
		if rapid.Bool().Draw(t, "present") {
			v.Set(drawn(t, v.Type().Elem()).Addr())
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				fill(t, field)
			}
		}
	case reflect.Slice:
		for range rapid.IntRange(0, 2).Draw(t, "length") {
			v.Set(reflect.Append(v, drawn(t, v.Type().Elem())))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range rapid.IntRange(0, 2).Draw(t, "length") {
			v.SetMapIndex(drawn(t, v.Type().Key()), drawn(t, v.Type().Elem()))
		}
	default:
	}
}

// drawn returns a filled value of a type, which is never a nil pointer.
func drawn(t *rapid.T, kind reflect.Type) reflect.Value {
	if kind.Kind() == reflect.Pointer {
		return drawn(t, kind.Elem()).Addr()
	}
	v := reflect.New(kind).Elem()
	fill(t, v)
	return v
}

// drawJob returns a job with its defaults. It is valid only as far as the API's
// shapes need: its names are distinct, its network modes known, and its
// configurations objects.
func drawJob(t *rapid.T) *structs.Job {
	j := new(structs.Job)
	fill(t, reflect.ValueOf(j).Elem())
	j.Type = rapid.SampledFrom([]structs.JobType{"service", "batch", "system", "sysbatch"}).Draw(t, "type")
	for i, g := range j.Groups {
		g.Name += strconv.Itoa(i)
		g.Network.Mode = rapid.SampledFrom([]string{"", "host", "bridge", "none"}).Draw(t, "mode")
		for k := range g.Volumes {
			g.Volumes[k].Name += strconv.Itoa(k)
		}
		for k, task := range g.Tasks {
			task.Name += strconv.Itoa(k)
			task.Lifecycle.Sidecar = task.Lifecycle.Sidecar && task.Lifecycle.Hook != ""
			task.Config = []byte(rapid.SampledFrom([]string{"", `{"n":1.5}`, `{"a":["<",{"b":null}],"c":true}`}).Draw(t, "config"))
		}
	}
	j = j.Copy()
	j.SetDefaults()
	return j
}

func TestAJobSurvivesTheAPI(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j := drawJob(t)
		untouched := j.Copy()
		text, err := json.Marshal(FromJob(j).ForJSON())
		must.NoError(t, err)
		for _, in := range []*Job{FromJob(j), decode(t, string(text))} {
			back, _, err := ToJob(in)
			must.NoError(t, err)
			back.SetDefaults()
			must.Eq(t, untouched.Groups, back.Groups)
			must.True(t, untouched.SameSpec(back))
		}
		must.True(t, untouched.SameSpec(j))
	})
}

func TestFromJobGivesTheRevisionAndExactNumbers(t *testing.T) {
	j := accept(t, jobText("", "", ""))
	j.JobRevision = structs.JobRevision{Version: 3, SubmitTime: time.Unix(5, 0), CreateIndex: 7, ModifyIndex: 9}
	j.Groups[0].Tasks[0].Config = []byte(`{"n":9007199254740993}`)
	out := FromJob(j)
	must.Eq(t, []uint64{3, 7, 9, 9}, []uint64{*out.Version, *out.CreateIndex, *out.ModifyIndex, *out.JobModifyIndex})
	must.Eq(t, 5e9, *out.SubmitTime)
	must.Eq(t, 2, *out.TaskGroups[0].RestartPolicy.Attempts)
	must.Eq[any](t, json.Number("9007199254740993"), out.TaskGroups[0].Tasks[0].Config["n"])
}
