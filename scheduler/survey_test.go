package scheduler_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/scheduler"
)

func TestAnOldFleetAccountsForFailuresAsANewOneDoes(t *testing.T) {
	failed := 0
	eachWorld(t, 40, func(w *world) {
		for range 40 {
			key, old := w.churn(), w.fleet
			w.fleet = scheduler.NewFleet(w.Snapshot())
			want := w.schedule(key).Failures
			w.fleet = old
			for _, failure := range w.schedule(key).Failures {
				clear(failure.Filtered) // A result is its caller's to change.
				failed++
			}
			result := w.schedule(key)
			must.Eq(w.t, want, result.Failures)
			w.commit(result)
		}
	})
	must.Greater(t, 300, failed)
}
