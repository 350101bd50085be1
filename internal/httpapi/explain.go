package httpapi

import (
	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/structs"
)

func explainStoredJob(c *call) error {
	key, err := c.jobKey()
	if err != nil {
		return err
	}
	return c.explainJob(structs.ExplainRequest{Key: key})
}

func explainGivenJob(c *call) error {
	_, job, _, err := c.receiveJob()
	if err != nil {
		return err
	}
	return c.explainJob(structs.ExplainRequest{Job: job})
}

func (c *call) explainJob(req structs.ExplainRequest) error {
	req.Node = c.query.Get("node")
	if err := c.require(acl.Explain(req)); err != nil {
		return err
	}
	explanation, err := c.Server.ExplainJob(c.ctx, req)
	if err != nil {
		return err
	}
	st, err := c.current()
	if err != nil {
		return err
	}
	c.setReadHeaders(st.Index())
	return c.reply(explanation)
}

func explainAllocation(c *call) error {
	wait, err := c.wait()
	if err != nil {
		return err
	}
	explanation, index, err := c.Server.ExplainAllocation(c.ctx, c.id, wait)
	if err != nil {
		return err
	}
	c.setReadHeaders(index)
	return c.reply(explanation)
}
