package server

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/heartbeat"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/internal/replica"
)

// takeOffice waits for leadership, and builds an engine from the committed state.
func (s *Server) takeOffice() (*term, error) {
	office, err := s.replica.AwaitOffice(s.closing)
	if err != nil {
		return nil, err
	}
	c, committed := s.config, s.store.Current()
	e := engine.New(engine.Config{
		IDs: ids.Seeded(rand.Uint64(), rand.Uint64()), Logger: c.Logger, Region: c.Region, JobVersions: c.JobVersions, GC: c.GC,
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
	s.term.Store(t)
	return t, nil
}

// retryOffice is the pause between attempts to lead, as while a disk is full.
const retryOffice = time.Second

// lead runs a term whenever the server leads, until it closes. It may be given the first.
func (s *Server) lead(t *term) {
	defer s.term.Store(nil)
	for ; s.closing.Err() == nil; t = nil {
		var err error
		if t == nil {
			t, err = s.takeOffice()
		}
		if err == nil {
			err = t.run()
			s.term.Store(nil)
		}
		if s.closing.Err() == nil && !errors.Is(err, context.Canceled) {
			s.regroup(err)
		}
	}
}

// regroup follows a term that has ended for some other reason than a change of leader.
func (s *Server) regroup(cause error) {
	wait := retryPause // A handover is under way, or has failed.
	if !errors.Is(cause, replica.ErrDeposed) {
		s.config.Logger.Error("writes have stopped; trying to resume from the committed state", "cause", cause)
		s.replica.StepDown() // Another server may do better.
		wait = retryOffice
	}
	select {
	case <-time.After(wait):
	case <-s.closing.Done():
	}
}
