package state

import (
	"slices"
	"sort"
	"sync"

	"github.com/drover-sched/drover/structs"
)

// event is a structs.Event in little room.
type event struct {
	index  uint64
	kind   structs.EventType
	record any
}

func (w *Writer) emit(kind structs.EventType, record any) {
	w.events = append(w.events, event{w.Index(), kind, record})
}

func (e event) expand() structs.Event {
	out := structs.Event{Index: e.index, Type: e.kind}
	switch record := e.record.(type) {
	case *structs.Job:
		out.Job = record
	case *structs.Allocation:
		out.Allocation = record
	case *structs.Evaluation:
		out.Evaluation = record
	case *structs.Deployment:
		out.Deployment = record
	case *structs.Node:
		out.Node = record
	case *structs.NodePool:
		out.NodePool = record
	case *structs.ServiceInstance:
		out.Service = record
	case *structs.Window:
		out.Window = record
	case *structs.Offer:
		out.Offer = record
	}
	return out
}

// keptEvents is how many of the latest events a [Store] keeps. One about a
// deployment of many groups counts as several.
const keptEvents = 32_768

// eventLog is the events of the latest commits. Readers pull from it, so that
// none can hold up a commit, or make it keep more.
type eventLog struct {
	mu      sync.Mutex
	commits []commitEvents // oldest first
	count   int
	floor   uint64 // it has every event after this index
}

type commitEvents struct {
	index  uint64 // of the commit's last change
	events []event
	weight int
}

func (l *eventLog) add(index uint64, events []event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(events) == 0 {
		return
	}
	// The new commit does not count, lest one large plan cut off every reader.
	for len(l.commits) > 0 && l.count-l.commits[0].weight >= keptEvents {
		l.floor, l.count = l.commits[0].index, l.count-l.commits[0].weight
		l.commits[0], l.commits = commitEvents{}, l.commits[1:]
	}
	commit := commitEvents{index, events, len(events)}
	for _, e := range events {
		switch record := e.record.(type) { // Each event has its own copy of these lists.
		case *structs.Deployment:
			commit.weight += len(record.Groups) / 4
		case *structs.Window:
			commit.weight += len(record.Machines) / 8
		}
	}
	l.commits, l.count = append(l.commits, commit), l.count+commit.weight
}

func (l *eventLog) reset(index uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.commits, l.count, l.floor = nil, 0, index
}

// next returns the first commit that has events after an index.
func (l *eventLog) next(after uint64) (commit commitEvents, floor uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := sort.Search(len(l.commits), func(i int) bool { return l.commits[i].index > after }); i < len(l.commits) {
		commit = l.commits[i]
	}
	return commit, l.floor
}

// eventsPerRead ends a read at the next change.
const eventsPerRead = 1024

// Events returns some of the events after an index, in order, and the index to
// ask after next. It fails with [structs.ErrConflict] if any are no longer kept.
func (s *Store) Events(filter structs.EventFilter, after uint64) (events []structs.Event, next uint64, err error) {
	for until := s.Current().Index(); after < until; {
		commit, floor := s.events.next(after)
		if after < floor {
			return nil, 0, structs.ErrConflict.Withf("the events after index %d are no longer kept; the oldest follow index %d", after, floor)
		}
		if commit.events == nil || commit.index > until {
			return events, until, nil
		}
		first := sort.Search(len(commit.events), func(i int) bool { return commit.events[i].index > after })
		for _, e := range commit.events[first:] {
			if len(events) >= eventsPerRead && e.index > after {
				return events, after, nil
			}
			if after = e.index; chooses(filter, e.expand()) {
				events = append(events, e.expand())
			}
		}
		after = commit.index
	}
	return events, after, nil
}

// EventFloor returns the lowest index that Events can be asked for those after.
func (s *Store) EventFloor() uint64 {
	_, floor := s.events.next(0)
	return floor
}

// chooses reports whether a filter chooses an event.
func chooses(f structs.EventFilter, event structs.Event) bool {
	s := event.Subject()
	if f.Namespace != "" && f.Namespace != "*" && s.Namespace != "" && s.Namespace != f.Namespace {
		return false
	}
	names := func(key string) bool {
		return key == "*" || key == s.Key || key != "" && slices.Contains(s.Related[:], key)
	}
	wants := func(topic structs.EventTopic) bool {
		keys, listed := f.Topics[topic]
		return listed && (len(keys) == 0 || slices.ContainsFunc(keys, names))
	}
	return len(f.Topics) == 0 || wants(s.Topic) || wants(structs.TopicAll)
}
