package state

import (
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"github.com/tinylib/msgp/msgp"

	"github.com/drover-sched/drover/internal/codec"
)

var addFields = flag.Bool("add-fields", false, "add what is newly stored to "+fieldsFixture)

// fieldsFixture has a value in every field that a log entry or a snapshot can hold.
// The codec skips a field that it does not know, so nothing else would notice one
// that was renamed or dropped.
const fieldsFixture = "testdata/fields.msgpack"

func TestEveryStoredFieldStillReads(t *testing.T) {
	recorded, err := os.ReadFile(fieldsFixture)
	must.NoError(t, err)
	stored := everythingStored()
	read := reflect.New(stored).Interface()
	must.NoError(t, codec.NewDecoder(recorded).Decode(read))
	must.Eq(t, nil, leavesOnlyIn(t, recorded, codec.Append(nil, read)), must.Sprint("stored, but no longer read as they were"))

	full := reflect.New(stored)
	filler{}.fill(full.Elem(), "")
	present := codec.Append(nil, full.Interface())
	if *addFields {
		must.NoError(t, os.WriteFile(fieldsFixture, present, 0o644))
		return
	}
	must.Eq(t, nil, leavesOnlyIn(t, present, recorded), must.Sprint("newly stored: promise them for good with -add-fields"))
}

// everythingStored returns a struct with a field for each type that is given to the codec.
func everythingStored() reflect.Type {
	fields := []reflect.StructField{
		{Name: "Snapshot", Type: reflect.TypeFor[section]()},
		{Name: "Change", Type: reflect.TypeFor[changeHeader]()},
		{Name: "Restore", Type: reflect.TypeFor[Restore]()},
	}
	for _, command := range commandTypes {
		t := reflect.TypeOf(command)
		fields = append(fields, reflect.StructField{Name: t.Name(), Type: t})
	}
	return reflect.StructOf(fields)
}

// filler counts the pointers of each type that lead to the value being filled.
type filler map[reflect.Type]int

// fill sets every part of a value to something that depends only on the path to it.
func (f filler) fill(v reflect.Value, path string) {
	small := 1 + crc32.ChecksumIEEE([]byte(path))%127
	switch t := v.Type(); {
	case t == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1e9+int64(small), int64(small))))
	case v.CanInt(), v.CanUint(), v.CanFloat():
		v.Set(reflect.ValueOf(small).Convert(t))
	case t.Kind() == reflect.String:
		v.SetString(fmt.Sprint("text ", small))
	case t.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		f.fillParts(v, path)
	}
}

func (f filler) fillParts(v reflect.Value, path string) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		if f[t]++; f[t] <= 2 { // A type may point to its own kind.
			v.Set(reflect.New(t.Elem()))
			f.fill(v.Elem(), path)
		}
		f[t]--
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, 1, 1))
		f.fill(v.Index(0), path)
	case reflect.Array:
		for i := range v.Len() {
			f.fill(v.Index(i), fmt.Sprint(path, i))
		}
	case reflect.Map:
		key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		f.fill(key, path+".key")
		f.fill(item, path)
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(key, item)
	default:
		for field, value := range v.Fields() {
			if field.IsExported() {
				f.fill(value, path+"."+field.Name)
			}
		}
	}
}

// leavesOnlyIn returns the paths to the values of some MessagePack that other MessagePack lacks, or differs in.
func leavesOnlyIn(t *testing.T, these, others []byte) []string {
	ours, theirs := map[string]string{}, map[string]string{}
	addLeaves(t, ours, "", these)
	addLeaves(t, theirs, "", others)
	maps.DeleteFunc(ours, func(path, value string) bool { return theirs[path] == value })
	return slices.Sorted(maps.Keys(ours))
}

// addLeaves notes the bytes of each plain value within the first value of some MessagePack.
func addLeaves(t *testing.T, leaves map[string]string, path string, data []byte) (rest []byte) {
	var count uint32
	var err error
	switch msgp.NextType(data) {
	case msgp.MapType:
		count, rest, err = msgp.ReadMapHeaderBytes(data)
		for ; err == nil && count > 0; count-- {
			var key any
			if key, rest, err = msgp.ReadIntfBytes(rest); err == nil {
				rest = addLeaves(t, leaves, fmt.Sprint(path, ".", key), rest)
			}
		}
	case msgp.ArrayType:
		count, rest, err = msgp.ReadArrayHeaderBytes(data)
		for i := range count {
			rest = addLeaves(t, leaves, fmt.Sprintf("%s[%d]", path, i), rest)
		}
	default:
		rest, err = msgp.Skip(data)
		leaves[path] = string(data[:len(data)-len(rest)])
	}
	must.NoError(t, err, must.Sprint(path))
	return rest
}
