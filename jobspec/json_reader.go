package jobspec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/hashicorp/hcl/v2"
)

// jsonReader decodes valid JSON as encoding/json does, but knows the line of
// each value and goes on after a fault.
type jsonReader struct {
	filename  string
	text      []byte
	tokens    *json.Decoder
	offset    int // of the start of the last value that peek saw
	line      int // of offset
	elements  int
	schemas   schemas
	fields    map[reflect.Type][]reflect.StructField
	blockKind string // what HCL calls the elements of the list or map being read
	faults    hcl.Diagnostics
}

func (r *jsonReader) failf(format string, args ...any) {
	r.faults = append(r.faults, faultf(lineOf(r.filename, r.line), format, args...)...)
}

// peek returns the first byte of the next key or value, and moves line to it.
func (r *jsonReader) peek() byte {
	next := len(r.text) - len(bytes.TrimLeft(r.text[r.tokens.InputOffset():], " \t\r\n,:"))
	r.line += bytes.Count(r.text[r.offset:next], []byte("\n"))
	r.offset = next
	return r.text[next]
}

// token and raw cannot fail, as the syntax has been checked.

func (r *jsonReader) token() json.Token {
	token, _ := r.tokens.Token()
	return token
}

func (r *jsonReader) raw() (value json.RawMessage) {
	_ = r.tokens.Decode(&value)
	return value
}

// each calls read for every member of the object or list that comes next.
func (r *jsonReader) each(read func()) {
	r.token()
	for r.tokens.More() {
		r.peek()
		if r.elements++; r.elements == maxJSONMembers {
			r.failf("the file has more than the limit of %d values", maxJSONMembers)
		}
		if len(r.faults) >= maxFaults || r.elements >= maxJSONMembers {
			r.skipRest()
			break
		}
		read()
	}
	r.token()
}

// skipRest moves to the end of the object or list being read.
func (r *jsonReader) skipRest() {
	for r.tokens.More() {
		if c := r.peek(); c == '{' || c == '[' {
			r.raw()
		} else {
			r.token()
		}
	}
}

// read decodes the next value, and notes its members under at.
func (r *jsonReader) read(name string, into reflect.Value, at *place) {
	switch next, kind := r.peek(), into.Kind(); {
	case kind == reflect.Pointer && next != 'n':
		into.Set(reflect.New(into.Type().Elem()))
		r.read(name, into.Elem(), at)
	case kind == reflect.Struct && next == '{':
		r.each(func() { r.readField(name, into, at) })
	case kind == reflect.Map && next == '{':
		into.Set(reflect.MakeMap(into.Type()))
		r.each(func() {
			key := r.token().(string)
			element := reflect.New(into.Type().Elem()).Elem()
			r.readElement(fmt.Sprintf("%s[%.60q]", name, key), element, at, key)
			into.SetMapIndex(reflect.ValueOf(key), element)
		})
	case kind == reflect.Slice && next == '[':
		into.Set(reflect.MakeSlice(into.Type(), 0, 0))
		r.each(func() {
			element := reflect.New(into.Type().Elem()).Elem()
			r.readElement("an element of "+name, element, at, "")
			into.Set(reflect.Append(into, element))
		})
	default:
		r.readLeaf(name, into)
	}
}

func (r *jsonReader) readLeaf(name string, into reflect.Value) {
	value := r.raw()
	if json.Unmarshal(value, into.Addr().Interface()) == nil {
		return
	}
	want := describeType(into.Type())
	switch {
	case into.Type() == durationType:
		want = "a whole number of nanoseconds, like 30000000000 for 30s"
	case into.Kind() == reflect.Interface:
		want = "made of numbers below 1e308"
	case into.Type() == reflect.TypeFor[[]byte]():
		want = "a string in base64"
	case into.CanInt():
		want += fmt.Sprintf(" of %d bits", into.Type().Bits())
	case into.CanUint():
		want += fmt.Sprintf(" of %d bits with no sign", into.Type().Bits())
	}
	r.failf("%s must be %s, not %.40s", name, want, value)
}
