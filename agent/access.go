package agent

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/structs"
)

// holdAfter is how long a request must last before the server is asked to watch
// its token. Most are over by then, and so cost the server one call and not two.
const holdAfter = 100 * time.Millisecond

// Admit is for a program that serves this node's logs, files or commands to others,
// as through [Agent.DialNode], which checks no token. It returns an error unless the
// servers allow the request, or access control is off (see [Config.RequireACL]).
// If no server can be reached, the error is [structs.ErrUnavailable].
//
// Answer the request under the context that Admit returns. If request.Hold is set,
// that context ends as soon as the token loses its rights or the server is lost.
// The caller must end ctx when the request is over.
func (a *Agent) Admit(ctx context.Context, request structs.AgentRequest) (context.Context, error) {
	if !a.cfg.RequireACL && !a.serversACL.on.Load() {
		return ctx, nil
	}
	hold := request.Hold
	request.Hold = false
	asking, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := a.judge(asking, request); err != nil || !hold {
		return ctx, err
	}
	held, end := context.WithCancelCause(ctx)
	time.AfterFunc(holdAfter, func() {
		request.Hold = true
		for held.Err() == nil {
			if err := a.judge(held, request); err != nil {
				end(err)
			}
		}
	})
	return held, nil
}

func (a *Agent) judge(ctx context.Context, request structs.AgentRequest) error {
	err := a.cfg.Server.JudgeAgentRequest(ctx, a.home.auth, request)
	if err == nil || errors.Is(err, structs.ErrDenied) || errors.Is(err, structs.ErrNotFound) {
		return err
	}
	return structs.ErrUnavailable.Withf("this node needs a server to judge the request's token, and none has: %v", err)
}

// learnAccess asks whether the servers have access control on. That changes only
// when they restart, and so it is asked whenever the node attaches to one.
func (a *Agent) learnAccess(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	on, err := a.cfg.Server.ACLEnabled(ctx)
	if err == nil {
		if err := a.serversACL.set(on); err != nil {
			a.cfg.Logger.Warn("cannot record whether the servers have access control on", "error", err)
		}
	}
	return err
}

// lastingFlag is a boolean that is kept on disk, as the existence of a file, so that
// the next agent knows it before it reaches a server.
type lastingFlag struct {
	path string
	on   atomic.Bool
}

func loadFlag(folder, name string) *lastingFlag {
	f := &lastingFlag{path: filepath.Join(folder, name)}
	_, err := os.Stat(f.path)
	f.on.Store(!errors.Is(err, fs.ErrNotExist))
	return f
}

func (f *lastingFlag) set(on bool) error {
	switch {
	case f.on.Swap(on) == on:
		return nil
	case on:
		return atomicfile.Save(f.path, on)
	}
	return os.Remove(f.path)
}
