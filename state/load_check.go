package state

import (
	"errors"
	"reflect"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// A backup comes from outside, and may pass its checksums without being what Save
// wrote. These checks are what the tables and their readers take for granted.

// mostIndex leaves room to count on, and a position is never higher.
const mostIndex = 1 << 62

var (
	errHollow    = errors.New("one of its records is empty")
	errMisplaced = errors.New("its records are out of order")
)

func (l *loader) check(s *section) error {
	if listsNil(reflect.ValueOf(s).Elem()) || slices.ContainsFunc(s.Versions, isHollowJob) ||
		slices.ContainsFunc(s.Jobs, func(j savedJob) bool { return slices.Contains(j.Claims, nil) }) ||
		slices.ContainsFunc(s.Storage, func(r storageRow) bool { return listsNil(reflect.ValueOf(r.Kept)) }) ||
		slices.ContainsFunc(s.Windows, func(w *structs.Window) bool { return len(w.Machines) != len(w.Nodes) }) ||
		slices.ContainsFunc(s.Nodes, func(n savedNode) bool { return n.ID == "" }) {
		return errHollow
	}
	return errors.Join(
		checkLedger(l.allocs.next, s.Allocs, func(a savedAlloc) (Position, bool) { return a.At, a.Alloc != nil && a.Alloc.NodeID != "" }),
		checkLedger(l.evals.next, s.Evals, func(e savedEval) (Position, bool) { return e.At, e.Eval != nil }),
		checkLedger(l.deployments.next, s.Deployments, func(d savedDeployment) (Position, bool) { return d.At, d.Deployment != nil }),
	)
}

func checkLedger[T any](next Position, records []T, describe func(T) (at Position, whole bool)) error {
	for _, record := range records {
		at, whole := describe(record)
		if !whole {
			return errHollow
		}
		if at < next || at > mostIndex {
			return errMisplaced
		}
		next = at + 1
	}
	return nil
}

// listsNil reports whether any list of pointers in a struct, or in one within it, has a nil.
func listsNil(v reflect.Value) bool {
	for _, field := range v.Fields() {
		switch {
		case field.Kind() == reflect.Struct && listsNil(field):
			return true
		case field.Kind() == reflect.Slice && field.Type().Elem().Kind() == reflect.Pointer:
			for i := range field.Len() {
				if field.Index(i).IsNil() {
					return true
				}
			}
		}
	}
	return false
}

func isHollowJob(job *structs.Job) bool {
	return slices.ContainsFunc(job.Groups, func(g *structs.Group) bool { return g == nil || slices.Contains(g.Tasks, nil) })
}
