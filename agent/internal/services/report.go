package services

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/structs"
)

// maxNamed is how many obstacles to health fit in a task event.
const maxNamed = 5

// Endpoints returns the group's services and then each task's, by the task's
// name and in the job's order.
func (s *Set) Endpoints() (all []structs.Endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.registrations() {
		all = append(all, r.recalled...)
		for _, service := range r.services {
			endpoint := service.endpoint
			endpoint.Tags, endpoint.Meta = slices.Clone(endpoint.Tags), maps.Clone(endpoint.Meta)
			for _, c := range service.checks {
				endpoint.Checks = append(endpoint.Checks, structs.CheckState{Name: c.Name, Status: c.status})
			}
			all = append(all, endpoint)
		}
	}
	return all
}

// Results returns how each check stands, in the order of [Set.Endpoints].
func (s *Set) Results() (all []structs.CheckResult) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.checks() {
		all = append(all, structs.CheckResult{
			ID: c.id, Name: c.Name, Service: c.service, Task: c.owner, Readiness: c.OnUpdate == onUpdateIgnore,
			Status: c.status, StatusCode: c.latest.httpCode, Output: c.latest.text(), Time: c.latestAt,
		})
	}
	return all
}

// Passing reports whether every check that counts for deployments is good
// enough for its on_update, and since when without a break. With no such check
// the time is zero. A check whose service could not be registered does not pass.
func (s *Set) Passing() (since time.Time, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.obstacles()) > 0 {
		return time.Time{}, false
	}
	for _, c := range s.checks() {
		if c.OnUpdate != onUpdateIgnore && c.acceptableSince.After(since) {
			since = c.acceptableSince
		}
	}
	return since, true
}

// Tried counts the checks that matter to deployments, and those of them whose status
// comes of their own runs, and not of an initial_status or an earlier agent.
func (s *Set) Tried() (tried, all int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.checks() {
		if c.OnUpdate == onUpdateIgnore {
			continue
		}
		if all++; c.judged {
			tried++
		}
	}
	return tried, all
}

// Failing says on one line what keeps [Set.Passing] false, or returns "". It
// quotes no check's output, which may hold secrets.
func (s *Set) Failing() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	obstacles := s.obstacles()
	if more := len(obstacles) - maxNamed; more > 0 {
		obstacles = append(obstacles[:maxNamed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(obstacles, "; ")
}

func (s *Set) obstacles() (all []string) {
	for _, r := range s.registrations() {
		all = append(all, r.faults...)
	}
	for _, c := range s.checks() {
		if !c.acceptable() {
			all = append(all, c.title()+" "+c.trouble())
		}
	}
	return all
}
