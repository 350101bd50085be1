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

// accessServer is the part of a server that gives and judges tokens.
type accessServer interface {
	ACLEnabled(ctx context.Context) (bool, error)
	JudgeAgentRequest(ctx context.Context, auth structs.NodeAuth, request structs.AgentRequest) error
	WorkloadToken(ctx context.Context, auth structs.NodeAuth, task structs.TaskRef) (string, error)
}

// holdAfter spares the server a second call for each short request.
const holdAfter = 100 * time.Millisecond

// Admit has the server judge a request that has come to this process from outside, if
// either has access control on. If the server cannot say, the request is refused.
//
// It returns the context to answer under. With Hold, that ends when the request's
// rights do, or the server is lost. The one that it is given must end with the request.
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

// lastingFlag is on while its file exists, so that the next agent knows it before it reaches a server.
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
