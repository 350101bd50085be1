package plan_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/plan"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestAVolumeTakesOneWriter(t *testing.T) {
	job := testutil.Job(web.ID, 2, func(j *structs.Job) { j.Groups[0].Volumes = []structs.Volume{{Name: "v", Source: "data"}} })
	job.ModifyIndex = 2
	volume := structs.DynamicVolume{VolumeSpec: structs.VolumeSpec{
		ID: "v1", Namespace: web.Namespace, Name: "data", NodeID: "n1", AccessModes: []structs.AccessMode{structs.AccessSingleWriter},
	}}
	volume.State = structs.VolumeReady
	old, a, b := place(on("n1", "old", 10)), on("n1", "a", 10), on("n1", "b", 10)
	stop := state.ApplyPlan{Plan: &structs.Plan{Job: web, Stops: []structs.Stop{{AllocID: "old"}}}}

	for name, c := range map[string]struct {
		before            commands
		planned, accepted placements
	}{
		"two in the plan":          {nil, placements{a, b}, placements{a}},
		"one came meanwhile":       {commands{old}, placements{a}, nil},
		"one has yet to exit":      {commands{old, stop}, placements{a}, nil},
		"one has exited":           {commands{old, report(structs.ClientComplete)}, placements{a}, placements{a}},
		"only its heir may follow": {commands{old}, placements{replacing("old", a), b}, placements{replacing("old", a)}},
		"an heir follows only one": {commands{old, place(b)}, placements{replacing("b", a)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := state.NewWriter(state.Empty())
			w.Apply(now, state.PutJob{Job: job, Keep: 1}, putNode("n1"), setNode("n1", structs.NodeReady, false), state.PutVolume{Volume: volume})
			planned := &structs.Plan{Job: web, JobIndex: job.ModifyIndex, StateIndex: w.Index(), Placements: c.planned}
			w.Apply(now, c.before...)

			verdict := plan.Verify(&w.View, planned)
			must.Eq(t, c.accepted, append(placements(nil), verdict.Accepted.Placements...))
			if len(c.accepted) < len(c.planned) {
				must.StrContains(t, verdict.Cause, `volume "data" takes a single writer`)
			}
		})
	}
}
