package agent

import (
	"errors"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestFindingsWhereTheNodeHasNoRunner(t *testing.T) {
	listed := func(status structs.ClientStatus) *structs.Allocation {
		return &structs.Allocation{Desired: structs.DesiredRun, Client: status}
	}
	all := map[string]*accounts{
		"a-new":       {server: listed(structs.ClientPending)},
		"b-vanished":  {server: listed(structs.ClientRunning)},
		"c-damaged":   {server: listed(structs.ClientPending), folder: true, broken: errors.New("damaged")},
		"d-finished":  {server: listed(structs.ClientComplete)},
		"e-container": {runs: make([]foundRun, 2)},
		"f-folder":    {folder: true},
	}
	var got []string
	for _, f := range append(compare(all, nil), compare(all, []string{"nobody's", "a-new", "a-new"})...) {
		got = append(got, f.AllocID+" | "+f.Server+" | "+f.Node+" | "+string(f.Verdict)+" | "+f.Action)
	}
	must.Eq(t, []string{
		"a-new | pending | no record | stale | take it on",
		"b-vanished | running | no record | missing | report it lost",
		"c-damaged | pending | a damaged record | missing | report it lost",
		"d-finished | complete | no record | agreed | ",
		"e-container | no record | no record, and containers: 2 | orphan | remove its containers",
		"f-folder | no record | only a directory | stale | remove its directory",
		"a-new | pending | no record | stale | take it on",
		"nobody's | no record | no record | unknown | ",
	}, got)
}
