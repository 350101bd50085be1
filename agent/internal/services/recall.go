package services

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// Recall takes the endpoints that an earlier agent last reported, so that a
// restart of the agent disturbs nobody's traffic or templates. An owner's stand
// until its first Put or Remove, and a check's status until its own runs give it one.
func (s *Set) Recall(reported []structs.Endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(reported) == 0 {
		return
	}
	byOwner := map[string][]structs.Endpoint{}
	for _, endpoint := range reported {
		byOwner[endpoint.Task] = append(byOwner[endpoint.Task], endpoint)
	}
	for owner, endpoints := range byOwner {
		if known := s.owners[owner]; known != nil {
			known.inherit(endpoints)
		} else {
			s.owners[owner] = &registration{recalled: endpoints}
		}
	}
	s.announce()
}

// inherit gives the checks that have no verdict yet the status that was reported for them.
func (r *registration) inherit(reported []structs.Endpoint) {
	for _, service := range r.services {
		at := slices.IndexFunc(reported, func(e structs.Endpoint) bool {
			return e.Name == service.endpoint.Name && e.Label == service.endpoint.Label
		})
		if at < 0 {
			continue
		}
		states := reported[at].Checks
		for i, c := range service.checks {
			if !c.judged && i < len(states) && states[i].Name == c.Name {
				c.status = states[i].Status
			}
		}
	}
}
