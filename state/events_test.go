package state_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func readAll(t *testing.T, store *state.Store, filter structs.EventFilter, after uint64) (all []structs.Event) {
	t.Helper()
	for after < store.Current().Index() {
		events, next, err := store.Events(filter, after)
		must.NoError(t, err)
		must.Greater(t, after, next)
		all, after = append(all, events...), next
	}
	return all
}

func TestEventsResumeFromAnyIndex(t *testing.T) {
	eachSeed(t, func(t *testing.T, a *author) {
		store := state.NewStore()
		for range 20 {
			a.improvise(1 + a.random.IntN(8))
			must.NoError(t, store.Commit(a.Seal().Entry))
		}
		all := readAll(t, store, structs.EventFilter{}, 1)
		must.SliceNotEmpty(t, all)
		for after := range a.Index() {
			for len(all) > 0 && all[0].Index <= after {
				all = all[1:]
			}
			rest := readAll(t, store, structs.EventFilter{}, after)
			must.SliceEqOp(t, all, rest)
		}
	})
}

func TestEventFilters(t *testing.T) {
	a, store := newAuthor(1), state.NewStore()
	a.do(putNode("n1"))
	a.do(a.putJob("a"))
	a.do(a.putJob("b"))
	first, second := a.place("a", "n1"), a.place("b", "n1")
	must.NoError(t, store.Commit(a.Seal().Entry))

	type topics = map[structs.EventTopic][]string
	for _, c := range []struct {
		filter structs.EventFilter
		want   []string
	}{
		{structs.EventFilter{}, []string{"n1", "a", "b", first, second}},
		{structs.EventFilter{Namespace: "other"}, []string{"n1"}},
		{structs.EventFilter{Topics: topics{structs.TopicJob: {"*"}, structs.TopicNode: nil}}, []string{"n1", "a", "b"}},
		{structs.EventFilter{Topics: topics{structs.TopicAllocation: {first}}}, []string{first}},
		{structs.EventFilter{Topics: topics{structs.TopicAll: {"b"}}}, []string{"b", second}},
		{structs.EventFilter{Topics: topics{structs.TopicAll: {""}}}, nil},
	} {
		var got []string
		for _, event := range readAll(t, store, c.filter, 1) {
			got = append(got, event.Subject().Key)
		}
		must.Eq(t, c.want, got, must.Sprint(c.filter))
	}
}

func TestAReaderThatFallsBehindIsRefused(t *testing.T) {
	a, store := newAuthor(1), state.NewStore()
	flood := func(events int) {
		evals := make([]structs.Evaluation, events)
		for i := range evals {
			evals[i] = structs.Evaluation{ID: a.ids.New(), Job: key("a"), Status: structs.EvalComplete}
		}
		a.do(state.PutEvals{Evals: evals})
		must.NoError(t, store.Commit(a.Seal().Entry))
	}
	flood(1)
	flood(state.KeptEvents)
	must.SliceLen(t, 1+state.KeptEvents, readAll(t, store, structs.EventFilter{}, 1))

	flood(1)
	_, _, err := store.Events(structs.EventFilter{}, 1)
	must.ErrorIs(t, err, structs.ErrConflict)
	must.SliceLen(t, state.KeptEvents+1, readAll(t, store, structs.EventFilter{}, store.EventFloor()))

	store.Replace(loaded(t, saved(t, store.Current())))
	must.EqOp(t, a.Index(), store.EventFloor())
}
