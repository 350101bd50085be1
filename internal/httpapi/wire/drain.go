package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/structs"
)

// ToDrainOptions converts a request that has a DrainSpec.
func ToDrainOptions(req *api.NodeUpdateDrainRequest) structs.DrainOptions {
	return structs.DrainOptions{Deadline: req.DrainSpec.Deadline, IgnoreSystem: req.DrainSpec.IgnoreSystemJobs, Meta: req.Meta}
}

// fromStrategy is nil once a drain has ended, which is how Nomad's CLI learns of that.
func fromStrategy(n *structs.Node) *api.DrainStrategy {
	if !n.Draining() {
		return nil
	}
	return &api.DrainStrategy{
		DrainSpec:     api.DrainSpec{Deadline: n.Drain.Deadline, IgnoreSystemJobs: n.Drain.IgnoreSystem},
		ForceDeadline: n.Drain.ForceTime, StartedAt: n.Drain.StartTime,
	}
}

func fromDrain(d *structs.Drain) *api.DrainMetadata {
	if d == nil {
		return nil
	}
	return &api.DrainMetadata{StartedAt: d.StartTime, UpdatedAt: d.ModifyTime, Status: api.DrainStatus(d.Status), Meta: d.Meta}
}
