package server

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/heartbeat"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/structs"
)

// takeOffice waits for leadership, and builds an engine from the committed state.
func (s *Server) takeOffice() (*term, error) {
	if err := s.log.awaitLeadership(s.closing); err != nil {
		return nil, err
	}
	c := s.config
	config := engine.Config{
		IDs: ids.Seeded(rand.Uint64(), rand.Uint64()), Logger: c.Logger, Region: c.Region, JobVersions: c.JobVersions, GC: c.GC,
		Heartbeat: heartbeat.Config{MinTTL: c.MinHeartbeatTTL, Grace: c.HeartbeatGrace, MaxPerSecond: c.MaxHeartbeatsPerSecond},
	}
	t := newTerm(s.closing, engine.New(config, s.store.Current(), time.Now()), s.log.commit)
	s.term.Store(t)
	return t, nil
}

// retryOffice is the pause between attempts to lead, as while a disk is full.
const retryOffice = time.Second

// lead runs one term after another, until the server closes.
func (s *Server) lead(t *term) {
	for {
		err := t.run()
		s.term.Store(nil)
		for ; err != nil; t, err = s.takeOffice() {
			if s.closing.Err() != nil {
				return
			}
			s.config.Logger.Error("writes have stopped; trying to resume from the committed state", "cause", err)
			select {
			case <-time.After(retryOffice):
			case <-s.closing.Done():
				return
			}
		}
	}
}

func (s *Server) currentTerm() (*term, error) {
	if t := s.term.Load(); t != nil {
		return t, nil
	}
	return nil, structs.ErrUnavailable.Withf("the server cannot take writes now")
}

// write has the engine decide a request, and returns its answer once all that
// it rests on is committed. That holds for a refusal too.
func write[T any](ctx context.Context, s *Server, decide func(*engine.Engine) (T, error)) (answer T, refusal error) {
	t, err := s.currentTerm()
	if err != nil {
		return answer, err
	}
	var none T
	var index uint64
	err = t.decide(ctx, func(e *engine.Engine) {
		answer, refusal = decide(e)
		index = e.Index()
	})
	if err == nil {
		err = t.awaitCommit(ctx, index)
	}
	if err != nil {
		return none, err
	}
	return answer, refusal
}

// try is write for a request whose answer takes a trial run of the scheduler,
// which is made outside the engine's lock.
func (s *Server) try(ctx context.Context, decide func(*engine.Engine) (trial func() error, refusal error)) error {
	t, err := s.currentTerm()
	if err != nil {
		return err
	}
	index, refusal := t.try(ctx, decide)
	return cmp.Or(t.awaitCommit(ctx, index), refusal)
}
