package agent

import (
	"context"

	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/internal/nodecall"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// This file is what operators may ask of the node and its allocations.

func (a *Agent) runner(allocID string) (*runner.Runner, error) {
	if r := a.allocs.find(allocID); r != nil {
		return r, nil
	}
	return nil, structs.ErrNotFound.Withf("allocation %.80q is not on this node", allocID)
}

func (a *Agent) restart(_ context.Context, allocID string, request nodecall.RestartRequest) (none rpc.None, _ error) {
	r, err := a.runner(allocID)
	switch {
	case err != nil:
		return none, err
	case request.All && request.Task != "":
		return none, structs.ErrInvalid.Withf("restart either task %.80q or all tasks, not both", request.Task)
	case request.All:
		return none, r.RestartAll()
	}
	return none, r.Restart(request.Task)
}

func (a *Agent) signal(_ context.Context, allocID string, request nodecall.SignalRequest) (none rpc.None, _ error) {
	r, err := a.runner(allocID)
	if err != nil {
		return none, err
	}
	if request.Signal == "" {
		return none, structs.ErrInvalid.Withf("a signal's name is required, such as SIGHUP")
	}
	return none, r.Signal(request.Task, request.Signal)
}

func (a *Agent) exec(ctx context.Context, allocID, task string, command structs.Command, streams structs.Streams) (int, error) {
	r, err := a.runner(allocID)
	if err != nil {
		return 0, err
	}
	if len(command.Args) == 0 {
		return 0, structs.ErrInvalid.Withf("a command is required")
	}
	if a.cfg.DisableExec {
		return 0, structs.ErrDenied.Withf("this node's configuration sets disable_remote_exec")
	}
	return r.Exec(ctx, task, command, streams)
}

func (a *Agent) checks(_ context.Context, allocID string, _ rpc.None) ([]structs.CheckResult, error) {
	r, err := a.runner(allocID)
	if err != nil {
		return nil, err
	}
	return r.Checks(), nil
}

func (a *Agent) usage(ctx context.Context, allocID string, _ rpc.None) (map[string]structs.TaskUsage, error) {
	r, err := a.runner(allocID)
	if err != nil {
		return nil, err
	}
	return r.Usage(ctx)
}

func (a *Agent) hostUsage(ctx context.Context, _ string, _ rpc.None) (structs.HostUsage, error) {
	return measureHost(ctx, a.home.path, a.self.node().Capacity.CPU)
}

func (a *Agent) reconcile(ctx context.Context, _ string, request structs.ReconcileRequest) ([]structs.Finding, error) {
	return a.session.inquire(ctx, request)
}

func (a *Agent) meta(context.Context, string, rpc.None) (structs.NodeMeta, error) {
	return a.self.meta(), nil
}

// setMeta changes the node's metadata. The server knows of it on return if it can be
// reached, and otherwise once it can.
func (a *Agent) setMeta(ctx context.Context, _ string, changes map[string]*string) (structs.NodeMeta, error) {
	if err := a.self.setMeta(changes); err != nil {
		return structs.NodeMeta{}, err
	}
	_ = a.session.register(ctx) // The session keeps trying.
	return a.self.meta(), nil
}
