package cli

import (
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestAllocNotes(t *testing.T) {
	stub := func(id, status string, own wire.OwnAllocation) *wire.AllocStub {
		return &wire.AllocStub{AllocationListStub: api.AllocationListStub{ID: id, Name: "web", ClientStatus: status}, OwnAllocation: own}
	}
	fallback := func(verdict structs.FallbackVerdict, running uint64, reason, message string) wire.OwnAllocation {
		return wire.OwnAllocation{Fallback: &structs.FallbackStatus{
			Verdict: verdict, RunningVersion: running, FailedVersion: 2, Reason: reason, Message: message,
		}}
	}
	var out strings.Builder
	s := &session{app: &app{out: output.New(&out)}}
	s.printAllocNotes([]*wire.AllocStub{
		stub("a", "running", wire.OwnAllocation{}),
		stub("b", "running", fallback(structs.FallbackReady, 2, "", "")),
		stub("c", "complete", fallback(structs.FallbackRestored, 1, "", "")),
	})
	must.Eq(t, "", out.String())

	s.printAllocNotes([]*wire.AllocStub{
		stub("d", "running", fallback(structs.FallbackProbing, 2, "", "")),
		stub("e", "running", fallback(structs.FallbackRestored, 1, "ChecksFailing", "503\nagain")),
		stub("f", "running", fallback(structs.FallbackStranded, 2, "ChecksFailing", "")),
		stub("g", "running", wire.OwnAllocation{Handover: "updating"}),
		stub("h", "complete", wire.OwnAllocation{Override: "deadline"}),
	})
	must.Eq(t, `
Allocation Notes
ID  Name  Note
d   web   fallback: version 2 is not ready yet
e   web   fallback: running version 1, as version 2 failed (ChecksFailing: 503\u000aagain)
f   web   fallback: no good version to restore, and version 2 failed (ChecksFailing)
g   web   handover: updating; it runs until its replacement is healthy
h   web   budget: overridden by deadline
`, out.String())
}

func TestANodesUsageCountsTheRoomForAFallback(t *testing.T) {
	job := testutil.Job("web", 1)
	alloc := &structs.Allocation{Job: job, Group: job.Groups[0].Name, Size: structs.Size{CPU: 7000, MemoryMB: 8000, DiskMB: 9000}}
	usage := usageTable(&wire.Node{}, []*wire.Allocation{wire.FromAllocations(state.NewStore().Current())(alloc)})
	var out strings.Builder
	output.New(&out).Table(usage)
	must.StrHasSuffix(t, "\n7000/0 MHz  8000/0 MB  9000/0 MB\n", out.String())
}
