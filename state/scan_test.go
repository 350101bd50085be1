package state_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestScansAcrossRemovals(t *testing.T) {
	a := newAuthor(1)
	a.do(a.putJob("kept"), putNode("n1"))
	a.do(a.putJob("purged"))
	var all []string // by position
	removed := map[string]bool{}
	for i := range 400 {
		job := "kept"
		if i%3 == 0 || 100 <= i && i < 200 { // Some pages empty in part, and some in whole.
			job = "purged"
		}
		id := a.place(job, "n1")
		a.do(report(id, structs.ClientComplete))
		all, removed[id] = append(all, id), job == "purged"
	}
	before := a.Snapshot()
	a.do(state.PurgeJob{Job: key("purged")})
	all = append(all, a.place("kept", "n1"))

	prefixes := []string{"", "0", "f", "ffffffff", "g", "-", "+1", strings.ToUpper(all[1]), all[1] + "0"}
	for _, length := range []int{1, 2, 3, 4, 8, 9, 12, 36} {
		prefixes = append(prefixes, all[0][:length], all[1][:length], all[400][:length])
	}
	for _, s := range []*state.Snapshot{a.Snapshot(), loaded(t, saved(t, a.Snapshot()))} {
		for _, prefix := range prefixes {
			for _, from := range []state.Position{0, 1, 31, 32, 150, 400, 401, 9999} {
				var want []string
				for _, id := range all[min(int(from), len(all)):] {
					if !removed[id] && strings.HasPrefix(id, prefix) {
						want = append(want, id)
					}
				}
				must.SliceEqOp(t, want, scanned(t, s, prefix, from, all), must.Sprintf("prefix %q from %d", prefix, from))
			}
		}
		must.Nil(t, s.Allocation(all[0]))
	}
	must.NotNil(t, before.Allocation(all[0]))
}

// scanned returns the IDs that a scan yields, and checks their positions.
func scanned(t *testing.T, s *state.Snapshot, prefix string, from state.Position, byPosition []string) (ids []string) {
	for at, alloc := range s.Allocations(prefix, from) {
		must.EqOp(t, byPosition[at], alloc.ID)
		ids = append(ids, alloc.ID)
	}
	return ids
}

func TestIDsThatShareTheirLeadingDigits(t *testing.T) {
	const ended, open = "abcdef01-0000", "abcdef01-1111"
	a := newAuthor(1)
	a.do(putEval(ended, "a", structs.EvalComplete), putEval(open, "a", structs.EvalPending))
	must.EqOp(t, ended, a.Evaluation(ended).ID)
	must.EqOp(t, open, a.Evaluation(open).ID)
	must.Nil(t, a.Evaluation("abcdef01"))

	a.do(state.PurgeJob{Job: key("a")})
	must.Nil(t, a.Evaluation(ended))
	must.EqOp(t, open, a.Evaluation(open).ID)
}

func TestListsResumeInKeyOrder(t *testing.T) {
	a := newAuthor(1)
	for _, id := range []string{"b", "ab", "gone", "a", "z"} {
		a.do(a.putJob(id), putNode(id))
	}
	a.place("gone", "gone") // It keeps both rows after the purge.
	a.do(state.PurgeJob{Job: key("gone")}, state.PurgeNode{ID: "gone"})
	s := a.Snapshot()

	for from, want := range map[string][]string{"": {"a", "ab", "b", "z"}, "ab": {"ab", "b", "z"}, "c": {"z"}, "zz": nil} {
		jobs, nodes := slices.Collect(s.Jobs(key(from))), slices.Collect(s.Nodes(from))
		must.SliceEqFunc(t, want, jobs, func(job *structs.Job, id string) bool { return job.ID == id })
		must.SliceEqFunc(t, want, nodes, func(node *structs.Node, id string) bool { return node.ID == id })
	}
}

func TestScansGoBothWays(t *testing.T) {
	a, names := newAuthor(1), []string{"a", "a-1", "a-10", "a-2", "ab", "b"}
	for range 200 {
		names = append(names, a.ids.New()[:1+a.random.IntN(6)])
	}
	for _, name := range names {
		a.do(putNode(name), a.putJob(name))
	}
	s := a.Snapshot()
	for _, from := range append(names, "", "a-", "a-3", "\xff") {
		nodes := slices.DeleteFunc(slices.Collect(s.Nodes("")), func(n *structs.Node) bool { return n.ID > from })
		slices.Reverse(nodes)
		must.SliceEqOp(t, nodes, slices.Collect(s.NodesDownFrom(from)))
		jobs := slices.DeleteFunc(slices.Collect(s.Jobs(structs.JobKey{})), func(j *structs.Job) bool { return j.ID > from })
		slices.Reverse(jobs)
		must.SliceEqOp(t, jobs, slices.Collect(s.JobsDownFrom(key(from))))
	}
}

// The plain twin of the paged table, and of the cache in front of it, is a map.
func TestNodesAgreeWithAMap(t *testing.T) {
	eachSeed(t, func(t *testing.T, a *author) {
		registered := map[string]uint64{}
		for range 600 {
			id := fmt.Sprint("n", a.random.IntN(40))
			if a.random.IntN(2) == 0 {
				a.do(state.PurgeNode{ID: id})
				delete(registered, id)
			} else {
				a.do(putNode(id))
				registered[id] = a.Index()
			}
			must.EqOp(t, registered[id] != 0, a.Node(id) != nil)
			if a.random.IntN(20) == 0 {
				listed := map[string]uint64{}
				for node := range a.Snapshot().Nodes("") {
					listed[node.ID] = node.ModifyIndex
				}
				must.MapEq(t, registered, listed)
			}
		}
	})
}
