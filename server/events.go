package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Events returns the next events after wait.After that a filter chooses, in
// order, and the index to ask after next. It blocks until there is one or the
// wait times out. The zero Wait returns no events, and the index of the present.
//
// Only the latest 32,768 or so events are kept. A reader that falls
// further behind gets [structs.ErrConflict], and must read the state afresh.
func (s *Server) Events(ctx context.Context, filter structs.EventFilter, wait structs.Wait) ([]structs.Event, uint64, error) {
	deadline := time.Now().Add(min(cmp.Or(wait.Timeout, defaultWait), maxWait))
	for {
		_, index, err := s.Read(ctx, state.TopicAll(), wait)
		if err != nil || wait.After == 0 {
			return nil, index, err
		}
		events, next, err := s.visibleEvents(ctx, filter, wait.After)
		if wait = (structs.Wait{After: next, Timeout: time.Until(deadline), Stale: true}); err != nil || len(events) > 0 || wait.Timeout <= 0 {
			return events, next, err
		}
	}
}

// visibleEvents judges its caller after it has the events, which may be newer than any state that was read before.
func (s *Server) visibleEvents(ctx context.Context, filter structs.EventFilter, after uint64) ([]structs.Event, uint64, error) {
	events, next, err := s.store.Events(filter, after)
	if refusal := gate.Again(ctx, s.store.Current()); refusal != nil {
		return nil, 0, refusal
	}
	if caller := gate.CallerOf(ctx); !caller.Manages() {
		events = slices.DeleteFunc(events, func(event structs.Event) bool { return !caller.SeesEvent(event) })
	}
	return events, next, err
}

// EventFloor returns the lowest wait.After that [Server.Events] accepts at present.
// Start there to read every event that is still kept.
func (s *Server) EventFloor() uint64 { return max(1, s.store.EventFloor()) }
