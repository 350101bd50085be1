package agent

import (
	"slices"

	"github.com/drover-sched/drover/agent/internal/runner"
)

// This file is the node's part in going back to a good version.

// replace implements [runner.Config.Replace]. The server's lists are applied under
// the same lock, so a stop reaches either the old runner in time, or the new one.
func (s *allocSet) replace(old *runner.Runner, successor func() *runner.Runner) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	if next := successor(); next != nil {
		s.runners[old.Dir().ID()] = next
		s.reporter.mark(next)
		s.fenceDue()
	}
	return true
}

// heirOf returns a runner that may yet take a good version from another, or nil.
func (s *allocSet) heirOf(r *runner.Runner) *runner.Runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, heir := range s.runners {
		select {
		case <-heir.Settled():
		default:
			if heir != r && slices.Contains(s.predecessorsOf(heir.Alloc()), r) {
				return heir
			}
		}
	}
	return nil
}

// awaitHeirs returns when what an ended runner has left may be removed.
func (s *allocSet) awaitHeirs(r *runner.Runner) {
	for heir := s.heirOf(r); heir != nil; heir = s.heirOf(r) {
		<-heir.Settled()
	}
}
