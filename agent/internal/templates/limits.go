package templates

import (
	"reflect"
	"time"
)

// What a template may use. docs/templates.md states these.
const (
	maxFileBytes    = 4 << 20  // a template's text, or a file that it reads
	maxValueBytes   = 16 << 20 // the output, or any value on the way to it
	maxMadeBytes    = 256 << 20
	maxValueDepth   = 100
	maxItems        = 100_000 // in a list that a function counts out or splits off
	maxTurns        = 1_000_000
	maxNesting      = 250 // of blocks and parentheses
	maxCallDepth    = 100
	maxRenderTime   = 10 * time.Second
	maxWatches      = 1000
	maxWatchedFiles = 64
)

// slotBytes is what each value is taken to cost, apart from its text.
const slotBytes = 16

var errTooLarge = limitf("a value is larger than %d MiB, or is nested more than %d deep", maxValueBytes>>20, maxValueDepth)

// weigh estimates the size of a value as if it were printed, so that what it holds
// twice counts twice, and one that holds itself is too large.
func weigh(value any) (int, error) {
	var s scale
	if !s.add(reflect.ValueOf(value), 0) {
		return 0, errTooLarge
	}
	return s.bytes, nil
}

type scale struct{ bytes int }

// add reports whether the total is still within the limits.
func (s *scale) add(v reflect.Value, depth int) bool {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	s.bytes += slotBytes
	ok := depth <= maxValueDepth
	switch v.Kind() {
	case reflect.String:
		s.bytes += v.Len()
	case reflect.Pointer:
		ok = ok && s.add(v.Elem(), depth+1)
	case reflect.Slice, reflect.Array:
		for i := 0; ok && i < v.Len(); i++ {
			ok = s.add(v.Index(i), depth+1)
		}
	case reflect.Map:
		for entry := v.MapRange(); ok && entry.Next(); {
			ok = s.add(entry.Key(), depth+1) && s.add(entry.Value(), depth+1)
		}
	case reflect.Struct:
		for i := 0; ok && i < v.NumField() && v.Type() != reflect.TypeFor[time.Time](); i++ {
			ok = s.add(v.Field(i), depth+1)
		}
	}
	return ok && s.bytes <= maxValueBytes
}
