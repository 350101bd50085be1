package server

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/heartbeat"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/internal/replica"
)

// takeOffice waits for leadership, and begins a term.
func (s *Server) takeOffice() (*term, error) {
	office, err := s.awaitOffice()
	if err != nil {
		return nil, err
	}
	return s.beginTerm(office), nil
}

// awaitOffice gives up on a lone server whose disk keeps it from electing itself.
func (s *Server) awaitOffice() (*replica.Office, error) {
	for {
		ctx, cancel := context.WithTimeout(s.closing, retryOffice)
		office, err := s.replica.AwaitOffice(ctx)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			return office, err
		}
		if fault := s.replica.Fault(); fault != nil && s.replica.Lone() {
			return nil, fault
		}
	}
}

// beginTerm builds an engine from the committed state.
func (s *Server) beginTerm(office *replica.Office) *term {
	c, committed := s.config, s.store.Current()
	e := engine.New(engine.Config{
		IDs: ids.Seeded(rand.Uint64(), rand.Uint64()), Logger: c.Logger, Region: c.Region, JobVersions: c.JobVersions, GC: c.GC, Plugins: c.Plugins,
		Heartbeat: heartbeat.Config{MinTTL: c.MinHeartbeatTTL, Grace: c.HeartbeatGrace, MaxPerSecond: c.MaxHeartbeatsPerSecond},
	}, committed, time.Now())
	t := newTerm(office, e)
	if c.SchedulerConfig != nil && committed.SchedulerConfig().ModifyIndex == 0 {
		_ = t.step(func(e *engine.Engine) { // A term that has ended says so as it runs.
			receipt, _ := e.SetSchedulerConfig(*c.SchedulerConfig, nil) // New has validated it.
			t.opening = receipt.Index
		})
	}
	if err := s.checkKeys(); err != nil { // Jobs that need no variable are no reason to stay down.
		c.Logger.Error("some variables cannot be read", "cause", err)
	}
	s.caughtUpOnce.Store(true)
	s.term.Store(t)
	return t
}

// retryOffice is the pause between attempts to lead, as while a disk is full.
const retryOffice = time.Second

// lead runs a term whenever the server leads, until it closes. It may be given the first.
func (s *Server) lead(t *term) {
	defer s.term.Store(nil)
	for ; t != nil || s.closing.Err() == nil; t = nil {
		var err error
		if t == nil {
			t, err = s.takeOffice()
		}
		if err == nil {
			err = s.holdOffice(t)
		}
		if s.closing.Err() == nil {
			s.regroup(err)
		}
	}
}

// holdOffice runs terms for as long as one office lasts. A restore ends a term without
// ending the office: see [interlude].
func (s *Server) holdOffice(t *term) error {
	for {
		err := t.run()
		s.term.Store(nil)
		pause, isInterlude := errors.AsType[*interlude](err)
		if !isInterlude {
			return err
		}
		if pause.failure = pause.work(t.office); pause.failure == nil {
			t = s.beginTerm(t.office)
		}
		if close(pause.over); pause.failure != nil {
			return replica.ErrDeposed // It may yet commit, which only a new office waits for.
		}
	}
}

// regroup pauses after an office has ended. If the cause was not a change of leader, such
// as a full disk, it also offers the leadership to the other servers.
func (s *Server) regroup(cause error) {
	wait := retryPause // A handover is under way, or has failed.
	if !errors.Is(cause, replica.ErrDeposed) {
		s.config.Logger.Error("writes have stopped; trying to resume from the committed state", "cause", cause)
		s.replica.StepDown() // Another server may do better.
		wait = retryOffice
	}
	backoff.Sleep(s.closing, wait)
}
