package server_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestAllocationThatItsNodeReportsLostIsReplaced(t *testing.T) {
	for _, kind := range []structs.JobType{structs.JobTypeService, structs.JobTypeBatch, structs.JobTypeSystem} {
		t.Run(string(kind), func(t *testing.T) {
			r := start(t, server.Config{})
			r.join("n1")
			job := testutil.Job("web", 1, testutil.Type(kind))
			if kind != structs.JobTypeSystem {
				job.Groups[0].Reschedule = &structs.ReschedulePolicy{} // It has not failed, so it needs no attempt.
			}
			r.run(job)
			missing := r.awaitLive("web", 1)[0]
			r.report(missing, structs.ClientRunning)
			r.report(missing, structs.ClientLost)

			s := r.await(state.TopicJob(key("web")), func(s *state.Snapshot) bool { return len(s.JobAllocations(key("web"))) == 2 })
			lost := s.Allocation(missing.ID)
			must.Eq(t, structs.ClientLost, lost.Client)
			must.Eq(t, structs.DesiredStop, lost.Desired)
			must.Eq(t, structs.StatusAllocMissing, lost.DesiredDescription)
			must.Len(t, 1, live(s, "web"))
			must.Eq(t, missing.ID, live(s, "web")[0].Previous)
		})
	}
}
