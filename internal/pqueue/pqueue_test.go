package pqueue_test

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/pqueue"
)

func TestQueueAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	q, model := pqueue.New(cmp.Compare[int], cmp.Compare[int]), map[int]int{}
	for range 5000 {
		key := random.IntN(20)
		if random.IntN(2) == 0 {
			model[key] = random.IntN(5)
			q.Set(key, model[key])
		} else {
			delete(model, key)
			q.Remove(key)
		}
		_, has := model[key]
		must.EqOp(t, has, q.Has(key))
		must.EqOp(t, len(model), q.Len())

		first, priority, found := q.Peek()
		must.EqOp(t, len(model) > 0, found)
		if found {
			want := slices.MinFunc(slices.Collect(maps.Keys(model)), func(a, b int) int { return cmp.Or(model[a]-model[b], a-b) })
			must.EqOp(t, want, first)
			must.EqOp(t, model[want], priority)
		}
	}
}

func TestTimers(t *testing.T) {
	timers, due := pqueue.NewTimers(cmp.Compare[string]), time.Unix(10, 0)
	timers.Set("a", due)
	must.EqOp(t, due, timers.Next())
	_, found := timers.PopDue(due.Add(-1))
	must.False(t, found)

	key, found := timers.PopDue(due)
	must.True(t, found)
	must.EqOp(t, "a", key)
	must.True(t, timers.Next().IsZero())
}

func TestEarliest(t *testing.T) {
	never, early, late := time.Time{}, time.Unix(1, 0), time.Unix(2, 0)
	for _, c := range [][3]time.Time{{early, late, early}, {never, late, late}, {never, never, never}} {
		must.EqOp(t, c[2], pqueue.Earliest(c[0], c[1]))
		must.EqOp(t, c[2], pqueue.Earliest(c[1], c[0]))
	}
}
