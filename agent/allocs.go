package agent

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/structs"
)

// allocSet keeps one runner for each allocation that the server lists, or that
// is still being cleared away.
type allocSet struct {
	store    allocdir.Store
	reporter *reporter
	cfg      runner.Config
	clearing sync.WaitGroup

	mu       sync.Mutex
	runners  map[string]*runner.Runner
	dropping map[string]bool
	swept    bool
	closed   bool

	silentSince time.Time // see fence
	fenceTimer  *time.Timer
}

func newAllocSet(store allocdir.Store, reporter *reporter, cfg runner.Config) *allocSet {
	return &allocSet{store: store, reporter: reporter, cfg: cfg, runners: map[string]*runner.Runner{}, dropping: map[string]bool{}}
}

// apply brings the node in line with the server's whole list. Stops go first,
// so that each newcomer knows what to wait for.
func (s *allocSet) apply(allocs []*structs.Allocation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	listed := make(map[string]bool, len(allocs))
	for _, alloc := range allocs {
		listed[alloc.ID] = true
		if r := s.runners[alloc.ID]; r != nil {
			r.Update(alloc)
		}
	}
	for id := range s.runners {
		if !listed[id] {
			s.drop(id)
		}
	}
	if !s.swept {
		s.swept = true
		s.sweep(listed)
	}
	for _, alloc := range allocs {
		if s.runners[alloc.ID] == nil {
			s.start(alloc)
		}
	}
	s.fenceDue()
}

func (s *allocSet) start(alloc *structs.Allocation) {
	var r *runner.Runner
	dir, err := s.store.Dir(alloc.ID)
	if err == nil {
		r, err = runner.Start(s.cfg, alloc, dir, s.inTheWayOf(alloc))
	}
	if err != nil {
		s.cfg.Logger.Error("cannot run an allocation", "alloc", alloc.ID, "error", err)
		return
	}
	s.runners[alloc.ID] = r
}

// inTheWayOf returns the stopping allocations whose room and ports the scheduler
// may have given to a newcomer: those of its own job, those that were evicted,
// and those that the server takes to be gone.
func (s *allocSet) inTheWayOf(newcomer *structs.Allocation) []*runner.Runner {
	var found []*runner.Runner
	for id, r := range s.runners {
		old := r.Alloc()
		sameJob := newcomer.Job != nil && old.Job.Key() == newcomer.Job.Key()
		if r.Stopping() && (sameJob || old.Desired == structs.DesiredEvict || old.Finished() || s.dropping[id]) {
			found = append(found, r)
		}
	}
	return found
}

// fence sets the moment from which stop_on_client_after counts. While the node
// is in touch, each heartbeat moves it further into the future.
func (s *allocSet) fence(silentSince time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silentSince = silentSince
	s.fenceDue()
}

// fenceDue stops the allocations whose time is up, and arranges to look again
// when the next one's is. s.mu is held.
func (s *allocSet) fenceDue() {
	if s.fenceTimer != nil {
		s.fenceTimer.Stop()
	}
	if s.closed {
		return
	}
	var next time.Time
	for _, r := range s.runners {
		if due := r.Fence(s.silentSince); !due.IsZero() && (next.IsZero() || due.Before(next)) {
			next = due
		}
	}
	if !next.IsZero() {
		s.fenceTimer = time.AfterFunc(time.Until(next), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.fenceDue()
		})
	}
}

// drop stops an allocation, then removes every trace of it.
func (s *allocSet) drop(id string) {
	if s.dropping[id] {
		return
	}
	s.dropping[id] = true
	r := s.runners[id]
	r.Stop()
	s.clearing.Go(func() {
		<-r.Done()
		s.reporter.forget(r)
		s.remove(r.Dir())
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.runners, id)
		delete(s.dropping, id)
	})
}

// sweep removes what earlier agents left of allocations that are now unlisted.
func (s *allocSet) sweep(listed map[string]bool) {
	ids, err := s.store.IDs()
	if err != nil {
		s.cfg.Logger.Warn("cannot list old allocation folders", "error", err)
	}
	s.clearing.Go(func() {
		for _, id := range ids {
			if dir, err := s.store.Dir(id); err == nil && !listed[id] {
				s.remove(dir)
			}
		}
	})
}

func (s *allocSet) remove(dir allocdir.Dir) {
	if err := dir.Remove(); err != nil {
		s.cfg.Logger.Warn("cannot remove an allocation's folder", "error", err)
	}
}

// find returns nil for an allocation that is not here.
func (s *allocSet) find(id string) *runner.Runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runners[id]
}

// shutdown returns once nothing runs, and nothing more will.
func (s *allocSet) shutdown() {
	s.mu.Lock()
	s.closed = true
	runners := slices.Collect(maps.Values(s.runners))
	s.mu.Unlock()
	for _, r := range runners {
		r.Shutdown()
	}
	for _, r := range runners {
		<-r.Done()
	}
	s.clearing.Wait()
}
