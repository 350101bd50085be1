package state_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// watched is two jobs, each with an allocation on a node of its own.
type watched struct {
	*author
	store  *state.Store
	alloc  string // of job a, on n1
	topics map[string]state.Topic
}

const watchedEval = "e1"

func newWatched(t *testing.T) *watched {
	w := &watched{author: newAuthor(1), store: state.NewStore()}
	w.do(w.putJob("a"), putNode("n1"), putEval(watchedEval, "a", structs.EvalPending))
	w.do(w.putJob("b"), putNode("n2"))
	w.alloc = w.place("a", "n1")
	w.topics = map[string]state.Topic{
		"jobs": state.TopicJobs(), "nodes": state.TopicNodes(), "allocs": state.TopicAllocations(),
		"evals": state.TopicEvaluations(), "cluster": state.TopicCluster(), "eval": state.TopicEvaluation(watchedEval),
		"a": state.TopicJob(key("a")), "b": state.TopicJob(key("b")), "new": state.TopicJob(key("new")),
		"n1": state.TopicNode("n1"), "on-n1": state.TopicNodeAllocations("n1"), "alloc": state.TopicAllocation(w.alloc),
		"n2": state.TopicNode("n2"), "on-n2": state.TopicNodeAllocations("n2"), "other": state.TopicAllocation(w.place("b", "n2")),
	}
	must.NoError(t, w.store.Commit(w.Seal().Entry))
	return w
}

// wokenBy waits on every topic, and names those whose waits an action ends.
func (w *watched) wokenBy(ctx context.Context, action func()) string {
	woken := make(chan string, len(w.topics))
	for name, topic := range w.topics {
		after := w.store.Current().IndexOf(topic)
		go func() {
			w.store.Wait(ctx, topic, after)
			woken <- name
		}()
	}
	synctest.Wait()
	action()
	synctest.Wait()
	var names []string
	for len(woken) > 0 {
		names = append(names, <-woken)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestWatchesWakeForTheirOwnTopic(t *testing.T) {
	for want, change := range map[string]func(*watched){
		"a jobs":                    func(w *watched) { w.do(w.putJob("a")) },
		"jobs new":                  func(w *watched) { w.do(w.putJob("new")) },
		"b jobs":                    func(w *watched) { w.do(state.PurgeJob{Job: key("b")}) },
		"n1 nodes":                  func(w *watched) { w.do(state.SetNodeState{ID: "n1", Status: structs.NodeReady}) },
		"n2 nodes on-n2":            func(w *watched) { w.do(state.PurgeNode{ID: "n2"}) },
		"a allocs jobs on-n2":       func(w *watched) { w.place("a", "n2") },
		"a alloc allocs jobs on-n1": func(w *watched) { w.do(report(w.alloc, structs.ClientRunning)) },
		"a eval evals jobs":         func(w *watched) { w.do(putEval(watchedEval, "a", structs.EvalComplete)) },
		"cluster":                   func(w *watched) { w.do(state.PutNamespace{Namespace: &structs.Namespace{Name: "x"}}) },
		"a alloc allocs eval evals jobs on-n1": func(w *watched) { // The records are removed.
			w.do(report(w.alloc, structs.ClientComplete), putEval(watchedEval, "a", structs.EvalComplete), state.PurgeJob{Job: key("a")})
		},
	} {
		t.Run(want, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWatched(t)
				change(w)
				must.EqOp(t, want, w.wokenBy(t.Context(), func() { must.NoError(t, w.store.Commit(w.Seal().Entry)) }))
			})
		})
	}
}

func TestARestoreWakesTheTopicsThatDiffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWatched(t)
		w.do(putNode("n1"))
		must.EqOp(t, "n1 nodes", w.wokenBy(t.Context(), func() { w.store.Replace(w.Snapshot()) }))
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWatched(t)
		ctx, cancel := context.WithCancel(t.Context())
		must.SliceLen(t, len(w.topics), strings.Fields(w.wokenBy(ctx, cancel)))
	})
}
