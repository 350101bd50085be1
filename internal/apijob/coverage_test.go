package apijob

import (
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

// everyBlock has each block that ToJob converts. A second group, task and check
// have none of their own, so that what they inherit shows.
const everyBlock = `{
 "ID": "shop", "Update": {}, "Reschedule": {}, "Migrate": {}, "Periodic": {}, "ParameterizedJob": {},
 "Disruption": {}, "Fallback": {}, "DependsOn": [{"Job": "db"}],
 "Constraints": [{"Operand": "="}], "Affinities": [{"Operand": "="}], "Spreads": [{"SpreadTarget": [{}]}],
 "TaskGroups": [{
  "Constraints": [{"Operand": "="}], "Affinities": [{"Operand": "="}], "Spreads": [{"SpreadTarget": [{}]}],
  "Volumes": {"v": {}}, "RestartPolicy": {}, "Disconnect": {}, "ReschedulePolicy": {}, "EphemeralDisk": {},
  "Update": {}, "Migrate": {}, "Scaling": {"Max": 1}, "Disruption": {}, "Fallback": {},
  "Networks": [{"DNS": {}, "ReservedPorts": [{}], "DynamicPorts": [{}]}],
  "Services": [{"CheckRestart": {}, "Checks": [{"CheckRestart": {}}, {}]}],
  "Tasks": [{
   "Constraints": [{"Operand": "="}], "Affinities": [{"Operand": "="}],
   "Lifecycle": {"Hook": "prestart"}, "RestartPolicy": {}, "LogConfig": {}, "DispatchPayload": {}, "Identity": {},
   "Services": [{"CheckRestart": {}, "Checks": [{"CheckRestart": {}}, {}]}],
   "Resources": {"Devices": [{"Constraints": [{"Operand": "="}], "Affinities": [{"Operand": "="}]}]},
   "Artifacts": [{}], "Templates": [{"ChangeScript": {}, "Wait": {}}], "VolumeMounts": [{}]
  }, {}]
 }, {}]
}`

// Setting any field that a job file can set must change the job, a warning or
// the error. A block that everyBlock lacks must be warned of or refused whole.
func TestNoFieldIsSilentlyIgnored(t *testing.T) {
	plain, warnings, err := ToJob(decode(t, everyBlock))
	must.NoError(t, err)
	must.SliceEmpty(t, warnings)

	paths := settablePaths(reflect.ValueOf(decode(t, everyBlock)), nil)
	must.Greater(t, 250, len(paths))
	for _, path := range paths {
		noticed := slices.ContainsFunc([]bool{true, false}, func(flag bool) bool {
			in := decode(t, everyBlock)
			field := fieldAt(in, path)
			setSample(field, flag)
			job, warnings, err := ToJob(in)
			return err != nil || len(warnings) > 0 || !isBlock(field.Type()) && !job.SameSpec(plain)
		})
		if !noticed {
			t.Errorf("%s is neither converted, warned of nor refused", strings.Join(path, "."))
		}
	}
}

func isBlock(t reflect.Type) bool {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct
}

// firstBlock looks through pointers, lists and maps for a struct.
func firstBlock(v reflect.Value) reflect.Value {
	switch v.Kind() {
	case reflect.Pointer:
		return firstBlock(v.Elem())
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			return firstBlock(item)
		}
	default:
	}
	return v
}

// visibleFields yields the fields of a block, and those of embedded structs that it does not hide.
func visibleFields(block reflect.Value) iter.Seq2[reflect.StructField, reflect.Value] {
	block = firstBlock(block)
	return func(yield func(reflect.StructField, reflect.Value) bool) {
		for _, field := range reflect.VisibleFields(block.Type()) {
			if !field.Anonymous && !yield(field, block.FieldByIndex(field.Index)) {
				return
			}
		}
	}
}

// settablePaths lists the fields with hcl tags, going into the blocks that are present.
func settablePaths(block reflect.Value, path []string) (paths [][]string) {
	for field, v := range visibleFields(block) {
		switch here := append(slices.Clone(path), field.Name); {
		case field.Tag.Get("hcl") == "":
		case isBlock(field.Type) && !v.IsZero():
			paths = append(paths, settablePaths(v, here)...)
		default:
			paths = append(paths, here)
		}
	}
	return paths
}

func fieldAt(job *Job, path []string) reflect.Value {
	v := reflect.ValueOf(job)
	for _, name := range path {
		v = firstBlock(v).FieldByName(name)
	}
	return v
}

// setSample gives a field a value that is no default, or for a boolean, flag.
func setSample(v reflect.Value, flag bool) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(flag)
	case kind == reflect.String || kind == reflect.Interface:
		v.Set(reflect.ValueOf("sample").Convert(v.Type()))
	case v.CanInt() || v.CanUint():
		v.Set(reflect.ValueOf(77).Convert(v.Type()))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		setSample(v.Elem(), flag)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		setSample(v.Index(0), flag)
	case kind == reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		setSample(item, flag)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), item)
	}
}

func TestANullInAnyListIsRefused(t *testing.T) {
	tried := 0
	var visit func(block reflect.Value, path []string)
	visit = func(block reflect.Value, path []string) {
		for field, v := range visibleFields(block) {
			if !isBlock(field.Type) || v.IsZero() {
				continue
			}
			here := append(slices.Clone(path), field.Name)
			visit(v, here)
			if v.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Pointer {
				in := decode(t, everyBlock)
				fieldAt(in, here).Index(0).SetZero()
				_, _, err := ToJob(in)
				must.ErrorContains(t, err, "null", must.Sprint(here))
				tried++
			}
		}
	}
	visit(reflect.ValueOf(decode(t, everyBlock)), nil)
	must.Greater(t, 20, tried)
}
