package httpapi

import (
	"cmp"
	"errors"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func readSchedulerConfig(c *call) error {
	st, err := c.read(state.TopicCluster())
	if err != nil {
		return err
	}
	return c.reply(struct{ SchedulerConfig *api.SchedulerConfiguration }{wire.FromSchedulerConfig(st.SchedulerConfig())})
}

func setSchedulerConfig(c *call) error {
	var req api.SchedulerConfiguration
	cas, badCAS := c.optionalNumber("cas")
	if err := cmp.Or(badCAS, c.decode(maxOtherBody, &req)); err != nil {
		return err
	}
	receipt, err := c.Server.SetSchedulerConfig(c.ctx, wire.ToSchedulerConfig(&req), cas)
	if err != nil && !errors.Is(err, structs.ErrConflict) { // Clients expect a lost race as Updated: false.
		return err
	}
	c.setIndex(receipt.Index)
	return c.reply(struct {
		Updated bool
		Index   uint64
	}{err == nil, receipt.Index})
}

func collectGarbage(c *call) error { return c.acknowledge(c.Server.CollectGarbage(c.ctx)) }

// reconcileSummaries has nothing to mend: a summary always equals a recount.
func reconcileSummaries(c *call) error {
	st, err := c.current()
	if err == nil {
		c.setIndex(st.Index())
	}
	return err
}
