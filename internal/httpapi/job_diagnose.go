package httpapi

import (
	"cmp"
	"context"
	"net"
	"strconv"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func readJobVerdict(c *call) error {
	key, badKey := c.jobKey()
	wait, badWait := c.wait()
	if err := cmp.Or(badKey, badWait); err != nil {
		return err
	}
	goal := cmp.Or(diagnose.Goal(c.query.Get("goal")), diagnose.Running)
	verdict, index, err := diagnose.Judge(c.Server, key, goal)(c.ctx, wait)
	if err != nil {
		return err
	}
	c.setReadHeaders(index)
	return c.reply(verdict)
}

func describeJob(c *call) error {
	key, badKey := c.jobKey()
	logBytes, badSize := param(c, "log_bytes", diagnose.DefaultLogBytes, "a whole number", strconv.Atoi)
	if err := cmp.Or(badKey, badSize); err != nil {
		return err
	}
	report, err := diagnose.Describe(c.ctx, callersView{c.Server, c.Server}, key, logBytes)
	if err != nil {
		return err
	}
	return c.reply(report)
}

// callersView holds each part of a report that needs more than the right to read
// the job to the rule that it has over RPC. It does not embed the server, so that
// no call that a report comes to make can pass unjudged.
type callersView struct {
	diagnose.Jobs
	server *server.Server
}

func (v callersView) DialNode(ctx context.Context, call structs.NodeCall) (net.Conn, error) {
	if err := gate.Require(ctx, acl.NodeCall(call)); err != nil {
		return nil, err
	}
	return v.server.DialNode(ctx, call)
}

func (v callersView) Node(ctx context.Context, id string, wait structs.Wait) (*structs.Node, uint64, error) {
	return readIf(ctx, acl.NodeRead, v.server.Node, id, wait)
}

func (v callersView) Volumes(ctx context.Context, filter structs.VolumeFilter, wait structs.Wait) ([]*structs.DynamicVolume, uint64, error) {
	return readIf(ctx, acl.ListVolumes(filter), v.server.Volumes, filter, wait)
}

func (v callersView) Events(ctx context.Context, filter structs.EventFilter, wait structs.Wait) ([]structs.Event, uint64, error) {
	return readIf(ctx, acl.Events(filter), v.server.Events, filter, wait)
}

func readIf[Q, A any](
	ctx context.Context, rule acl.Rule, read func(context.Context, Q, structs.Wait) (A, uint64, error), question Q, wait structs.Wait,
) (answer A, index uint64, err error) {
	if err := gate.Require(ctx, rule); err != nil {
		return answer, 0, err
	}
	return read(ctx, question, wait)
}
