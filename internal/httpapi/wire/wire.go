// Package wire converts between drover's records and the JSON shapes of Nomad's
// API. It uses Nomad's own types, and wraps them where they lack a field.
//
// A result shares maps and lists with what it was made from, and is for
// encoding or submitting, not for editing.
package wire

import (
	"time"

	"github.com/drover-sched/drover/internal/convert"
)

func fromCores(ids []int) []uint16 {
	return convert.List(ids, func(id int) uint16 { return uint16(id) })
}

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
