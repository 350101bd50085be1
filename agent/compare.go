package agent

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/structs"
)

// accounts is what the two sides have of one allocation.
type accounts struct {
	server *structs.Allocation // nil if it lists none
	runner *runner.Runner      // nil if the node has none
	folder bool                // the node has that much, though no runner
	broken error               // why its record cannot be read
	runs   []foundRun          // what the drivers have of it, and nothing supervises
}

// gather returns the accounts of every allocation that either side knows.
func (s *allocSet) gather(listed []*structs.Allocation, runs []foundRun) map[string]*accounts {
	all := map[string]*accounts{}
	of := func(id string) *accounts {
		if all[id] == nil {
			all[id] = &accounts{}
		}
		return all[id]
	}
	for _, alloc := range listed {
		of(alloc.ID).server = alloc
	}
	for _, run := range runs {
		of(run.AllocID).runs = append(of(run.AllocID).runs, run)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, r := range s.runners {
		of(id).runner = r
	}
	for id, err := range s.strays {
		of(id).folder, of(id).broken = true, err
	}
	return all
}

// compare gives a finding for each of the IDs or, with none, for all.
func compare(all map[string]*accounts, ids []string) (findings []structs.Finding) {
	if len(ids) == 0 {
		ids = slices.Collect(maps.Keys(all))
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		a := all[id]
		if a == nil {
			a = &accounts{}
		}
		finding := structs.Finding{AllocID: id, Name: a.name(), Server: a.serverView(), Node: a.nodeView()}
		finding.Verdict, finding.Action = a.judge()
		findings = append(findings, finding)
	}
	return findings
}

func (a *accounts) active() bool { return a.runner != nil && !a.runner.Ended() }

// judge says whether the two sides agree and, if not, what the node will do about it.
func (a *accounts) judge() (_ structs.Verdict, action string) {
	awaited := a.server != nil && !a.server.Finished() // The server expects to hear of it.
	switch {
	case awaited && a.runner == nil && (a.broken != nil || runner.KnownToHaveStarted(a.server)):
		return structs.VerdictMissing, "report it lost"
	case len(a.runs) > 0:
		return structs.VerdictOrphan, "remove its containers"
	case a.active() && (!awaited || !a.server.Live() && !a.runner.Stopping()):
		return structs.VerdictOrphan, "stop it"
	case awaited && a.runner == nil:
		return structs.VerdictStale, "take it on"
	case awaited && a.runner.Status() != a.server.Client:
		return structs.VerdictStale, "report again"
	case a.server != nil:
		return structs.VerdictAgreed, ""
	case a.runner != nil || a.folder:
		return structs.VerdictStale, "remove its directory"
	}
	return structs.VerdictUnknown, ""
}

func (a *accounts) name() string {
	switch {
	case a.server != nil && a.server.Job != nil:
		return a.server.Name()
	case a.runner != nil:
		return a.runner.Alloc().Name()
	}
	return ""
}

func (a *accounts) serverView() string {
	switch {
	case a.server == nil:
		return "no record"
	case a.server.Live() || a.server.Finished():
		return string(a.server.Client)
	}
	return string(a.server.Client) + ", told to " + string(a.server.Desired)
}

func (a *accounts) nodeView() string {
	view := "no record"
	switch {
	case a.runner != nil && a.runner.Stopping():
		view = "stopping"
	case a.runner != nil:
		view = string(a.runner.Status())
	case a.broken != nil:
		view = "a damaged record"
	case a.folder:
		view = "only a directory"
	}
	if strays := len(a.runs); strays > 0 {
		view += fmt.Sprintf(", and containers: %d", strays)
	}
	return view
}
