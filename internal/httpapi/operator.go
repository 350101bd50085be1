package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func readSchedulerConfig(c *call) error {
	st, err := c.read(state.TopicCluster())
	if err != nil {
		return err
	}
	return c.reply(struct{ SchedulerConfig *wire.SchedulerConfig }{wire.FromSchedulerConfig(st.SchedulerConfig())})
}

func setSchedulerConfig(c *call) error {
	var req wire.SchedulerConfig
	cas, badCAS := c.optionalNumber("cas")
	badBody := c.decodeWith(maxOtherBody, func(body []byte) error { return withoutEmbedded(json.Unmarshal(body, &req), reflect.TypeOf(req)) })
	if err := cmp.Or(badCAS, badBody); err != nil {
		return err
	}
	receipt, err := c.updateSchedulerConfig(&req, cas)
	if err != nil && !errors.Is(err, structs.ErrConflict) { // Clients expect a lost race as Updated: false.
		return err
	}
	c.setIndex(receipt.Index)
	return c.reply(struct {
		Updated bool
		Index   uint64
	}{err == nil, receipt.Index})
}

// updateSchedulerConfig starts again if what it would keep of the configuration changes before it writes.
func (c *call) updateSchedulerConfig(req *wire.SchedulerConfig, cas *uint64) (structs.Receipt, error) {
	for {
		st, _, err := c.Server.Read(c.ctx, state.TopicCluster(), structs.Wait{})
		if err != nil {
			return structs.Receipt{}, err
		}
		current := st.SchedulerConfig()
		receipt, err := c.Server.SetSchedulerConfig(c.ctx, wire.ToSchedulerConfig(req, current), structs.WriteOptions{IfModifyIndex: cmp.Or(cas, &current.ModifyIndex)})
		if cas != nil || !errors.Is(err, structs.ErrConflict) {
			return receipt, err
		}
	}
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
