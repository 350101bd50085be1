// Package wire converts between drover's records and the JSON shapes of Nomad's
// API. It uses Nomad's own types, and wraps them where they lack a field. A
// wrapper's Filtered method unwraps it for filter expressions, which cannot see
// through an embedded struct.
//
// A result shares maps and lists with what it was made from, and is for
// encoding or submitting, not for editing.
package wire

import "time"

// mapped converts each item of a list, and gives nil for an empty one.
func mapped[A, B any](items []A, convert func(A) B) []B {
	if len(items) == 0 {
		return nil
	}
	out := make([]B, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// mappedValues converts each value of a map, and gives nil for an empty one.
func mappedValues[A, B any](entries map[string]A, convert func(A) B) map[string]B {
	if len(entries) == 0 {
		return nil
	}
	out := make(map[string]B, len(entries))
	for key, entry := range entries {
		out[key] = convert(entry)
	}
	return out
}

// orZero reads a JSON null as an empty object, which validation then judges.
func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func fromCores(ids []int) []uint16 { return mapped(ids, func(id int) uint16 { return uint16(id) }) }

func fromTime(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func toTime(nanoseconds int64) time.Time {
	if nanoseconds == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanoseconds).UTC()
}

// orEmpty keeps a list from being encoded as null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
