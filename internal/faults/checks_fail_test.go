//go:build linux

package faults

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

// These tests show that each check can fail.

func TestAServerThatIsBehindFailsTheChecks(t *testing.T) {
	c := startCluster(t, 3, 0)
	behind, h := c.servers[0], newHistory()
	heal := split.inflict(c, behind)
	mustSend := func(r request, send sender) {
		c.eventually("it is answered", func(ctx context.Context) error {
			_, err := h.record(0, r, send.within(ctx))
			return err
		})
	}
	mustSend(request{verb: write, path: "a", value: "new"}, c.overHTTP(c.servers[1], ""))
	must.NoError(t, h.check(t.TempDir()))

	mustSend(request{verb: read, path: "a"}, c.overHTTP(behind, "stale"))
	must.ErrorContains(t, h.check(t.TempDir()), "Illegal")
	must.ErrorContains(t, c.compareReplicas(t.Context()), "differ")
	heal()
	c.eventually("the replicas are equal", c.compareReplicas)
}

func TestWhichHistoriesAreLinearizable(t *testing.T) {
	type call struct {
		request
		outcome
	}
	put := func(value string, index uint64) call {
		return call{request{verb: write, value: value}, outcome{version: version{value, index}}}
	}
	got := func(value string, index uint64) call {
		return call{request{verb: read}, outcome{version: version{value, index}}}
	}
	swap := func(old, value string, refused bool) call {
		return call{request{verb: checkAndSet, value: value, expected: version{value: old}}, outcome{refused: refused}}
	}
	unsure := call{request{verb: write, value: "b"}, outcome{unknown: true}}
	for name, c := range map[string]struct {
		calls []call
		holds bool
	}{
		"an unknown write that never lands": {[]call{put("a", 1), unsure, got("a", 1)}, true},
		"one that lands late":               {[]call{unsure, put("a", 1), got("a", 1), got("b", 2)}, true},
		"one that shows only in a refusal":  {[]call{put("a", 1), unsure, swap("a", "c", true)}, true},
		"one that is undone":                {[]call{put("a", 1), unsure, got("b", 2), got("a", 1)}, false},
		"a lost write":                      {[]call{put("a", 1), got("", 0)}, false},
		"a write that is applied twice":     {[]call{put("a", 1), got("a", 2)}, false},
		"two winners":                       {[]call{put("a", 1), swap("a", "b", false), swap("a", "c", false)}, false},
		"a refusal without cause":           {[]call{put("a", 1), swap("a", "b", true)}, false},
	} {
		h := newHistory()
		for _, call := range c.calls {
			_, _ = h.record(0, call.request, func(request) (outcome, error) {
				if call.unknown {
					return outcome{}, errors.New("no answer")
				}
				return call.outcome, nil
			})
		}
		must.Eq(t, c.holds, h.check(t.TempDir()) == nil, must.Sprint(name))
	}
}

func TestALedgerThatDoesNotAddUpIsCaught(t *testing.T) {
	const child = parentID + "/dispatch-ticket1-1-a"
	for complaint, spoil := range map[string]func(*ledger){
		"idle was acknowledged":    func(l *ledger) { l.jobs = l.jobs[1:] },
		"-a was acknowledged":      func(l *ledger) { l.jobs = l.jobs[:1] },
		"one dispatch made both":   func(l *ledger) { l.jobs = append(l.jobs, child+"b") },
		"ran twice":                func(l *ledger) { l.runs += l.runs },
		"never ran":                func(l *ledger) { l.runs = "" },
		"have no record":           func(l *ledger) { l.runs += "z " + child },
		"2 allocations that were ": func(l *ledger) { l.allocs[child] = append(l.allocs[child], &structs.Allocation{ID: "y"}) },
	} {
		l := ledger{
			submitted: []string{"idle"}, dispatched: map[string]string{"ticket1": child}, jobs: []string{"idle", child},
			allocs: map[string][]*structs.Allocation{child: {{ID: "x"}}}, runs: "x " + child + "\n",
		}
		must.NoError(t, l.check())
		spoil(&l)
		must.ErrorContains(t, l.check(), complaint)
	}
}

func TestOnlyAVictimMayHaveBeenDown(t *testing.T) {
	readySince := func(since time.Time) []*structs.Node {
		return []*structs.Node{{NodeSpec: structs.NodeSpec{Name: "n"}, StatusTime: since}}
	}
	before, after := readySince(time.Now().Add(-time.Hour)), readySince(time.Now())
	must.NoError(t, watchNodes(before).check(before, nil))
	must.NoError(t, watchNodes(before).check(after, []*agent{{name: "n"}}))
	must.ErrorContains(t, watchNodes(before).check(after, []*agent{{name: "other"}}), "n was marked down")
}

func TestASeedFixesTheSchedule(t *testing.T) {
	same := func(a, b uint64) bool {
		return slices.EqualFunc(slices.Concat(schedule(a, 200, 3, 3)...), slices.Concat(schedule(b, 200, 3, 3)...), func(a, b blow) bool {
			return a.fault.name == b.fault.name && a.victim == b.victim && a.then == b.then
		})
	}
	must.True(t, same(1, 1))
	must.False(t, same(1, 2))
}
