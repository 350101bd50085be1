package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/structs"
)

// allocSet keeps one runner for each allocation that the server lists, that an
// earlier agent left, or that is still being cleared away.
type allocSet struct {
	store    allocdir.Store
	reporter *reporter
	cfg      runner.Config

	open     context.Context // ends at shutdown, which interrupts the clearing away of dropped allocations
	close    context.CancelFunc
	clearing sync.WaitGroup

	mu       sync.Mutex
	runners  map[string]*runner.Runner
	strays   map[string]error // folders with no runner, and why the record could not be read, if there is one
	dropping map[string]bool  // being stopped and removed, as the server no longer lists them
	closed   bool

	silentSince time.Time // when the node lost touch with the server, or will unless a heartbeat succeeds
	fenceTimer  *time.Timer
}

// resumeAllocs takes over what earlier agents left in the store.
func resumeAllocs(store allocdir.Store, reporter *reporter, cfg runner.Config) (*allocSet, error) {
	s := &allocSet{
		store: store, reporter: reporter, cfg: cfg, silentSince: time.Now(),
		runners: map[string]*runner.Runner{}, strays: map[string]error{}, dropping: map[string]bool{},
	}
	s.open, s.close = context.WithCancel(context.Background())
	s.cfg.Replace = s.replace
	ids, err := store.IDs()
	s.mu.Lock() // A runner may fall back at once.
	for _, id := range ids {
		err = errors.Join(err, s.resume(id))
	}
	s.mu.Unlock()
	if err != nil {
		s.shutdown((*runner.Runner).Leave)
		return nil, fmt.Errorf("agent: resuming the node's allocations: %w", err)
	}
	return s, nil
}

func (s *allocSet) resume(id string) error {
	dir, err := s.store.Dir(id)
	if err != nil {
		return nil //nolint:nilerr // The agent did not make it, and leaves it alone.
	}
	switch r, err := runner.Resume(s.cfg, dir); {
	case err == nil:
		s.runners[id] = r
	case errors.Is(err, runner.ErrNewerRecord):
		return err
	case errors.Is(err, fs.ErrNotExist) && len(dir.Runs()) == 0:
		s.strays[id] = nil
	default:
		s.cfg.Logger.Error("cannot resume an allocation, so it will be stopped and reported lost", "alloc", id, "error", err)
		s.strays[id] = err
	}
	return nil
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
	for _, id := range s.ids() {
		if !listed[id] {
			s.drop(id)
		}
	}
	for _, alloc := range allocs {
		if s.runners[alloc.ID] == nil && !s.dropping[alloc.ID] {
			s.start(alloc)
		}
	}
	s.fenceDue()
}

// ids lists all that the node has anything of. s.mu is held.
func (s *allocSet) ids() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(s.runners)), maps.Keys(s.strays))
}

func (s *allocSet) start(alloc *structs.Allocation) {
	var r *runner.Runner
	dir, err := s.store.Dir(alloc.ID)
	switch {
	case err != nil:
	case s.strays[alloc.ID] != nil:
		r, err = runner.Abandon(s.cfg, alloc, dir)
	default:
		r, err = runner.Start(s.cfg, alloc, dir, runner.Queue{After: s.inTheWayOf(alloc), Previous: s.predecessorsOf(alloc)})
	}
	if err != nil {
		s.cfg.Logger.Error("cannot run an allocation", "alloc", alloc.ID, "error", err)
		return
	}
	s.runners[alloc.ID] = r
	delete(s.strays, alloc.ID)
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

// predecessorsOf returns the line of allocations on this node that ends in a newcomer, latest first.
func (s *allocSet) predecessorsOf(newcomer *structs.Allocation) (line []*runner.Runner) {
	for r := s.runners[newcomer.Previous]; r != nil && !slices.Contains(line, r); r = s.runners[r.Alloc().Previous] {
		line = append(line, r)
	}
	return line
}

// drop stops an allocation, then removes every trace of it. s.mu is held.
func (s *allocSet) drop(id string) {
	dir, err := s.store.Dir(id)
	if err != nil || s.dropping[id] {
		return
	}
	s.dropping[id] = true
	r := s.runners[id]
	if r != nil {
		r.Stop()
	}
	s.clearing.Go(func() {
		if r != nil {
			<-r.Done()
			s.reporter.forget(r)
			s.awaitHeirs(r)
		}
		if runner.ClearRuns(s.open, s.cfg, dir); s.open.Err() != nil {
			return // The next agent goes on from here.
		}
		if err := dir.Remove(); err != nil {
			s.cfg.Logger.Warn("cannot remove an allocation's directory", "error", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.runners, id)
		delete(s.strays, id)
		delete(s.dropping, id)
	})
}

// find returns nil for an allocation that is not here.
func (s *allocSet) find(id string) *runner.Runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runners[id]
}

func (s *allocSet) all() []*runner.Runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.runners))
}

// shutdown ends each runner in the given way, and returns when all have ended.
func (s *allocSet) shutdown(end func(*runner.Runner)) {
	s.mu.Lock()
	s.closed = true
	s.fenceDue()
	s.mu.Unlock()
	s.close()
	runners := s.all()
	for _, r := range runners {
		end(r)
	}
	for _, r := range runners {
		<-r.Done()
	}
	s.clearing.Wait()
}
