// Package services keeps the services of one allocation: it works out their
// addresses, runs their checks, and asks for a restart when a check calls for one.
package services

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Config connects a [Set] to its allocation. Its functions are called on the
// Set's own goroutines, with none of its locks held.
type Config struct {
	AllocID string
	NodeIP  string // for a service whose port does not give it an address
	// Exec runs a script check in a task. It must kill the command when ctx ends.
	Exec func(ctx context.Context, task string, c structs.Command, s structs.Streams) (int, error)
	// Changed says that an endpoint or a check's status has changed. One call may cover several changes.
	Changed func()
	// Restart asks for a task, or with "" all the group's, to be restarted. It must not block.
	Restart func(task, reason string)
}

// Spec is the services of a task or a group, and what their addresses are made from.
type Spec struct {
	Services    []structs.Service // as the job gives them
	Expand      func(string) string
	Canary      bool
	Ports       []structs.PortClaim
	NetworkIP   string // of the group on its bridge, if it has one
	DriverIP    string
	DriverPorts map[string]int // by label
}

// Set is the services of an allocation, by owner: a task, or "" for the group.
//
// Its methods may be called from any goroutine. Only Close waits for a function
// of its Config, so the others may be called under a lock that those take.
type Set struct {
	cfg        Config
	goroutines sync.WaitGroup

	mu         sync.Mutex
	owners     map[string]*registration
	untold     bool // a change awaits a call of Changed
	announcing bool // a goroutine is making those calls
	closed     bool
}

// registration is what one Put made.
type registration struct {
	services []service
	faults   []string           // why services that deployments wait on are missing
	recalled []structs.Endpoint // in place of both, until the first Put; see [Set.Recall]
}

type service struct {
	endpoint structs.Endpoint // without its Checks
	checks   []*check
}

// New returns an empty Set, which costs no goroutine until it has a service.
func New(cfg Config) *Set { return &Set{cfg: cfg, owners: map[string]*registration{}} }

// Put replaces an owner's services. Checks that are the same as before keep
// their state and their timing. A service that cannot be registered is named in
// the error, and the others are registered all the same.
func (s *Set) Put(owner string, spec Spec) error {
	next, err := s.resolve(owner, spec)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.replace(owner, next)
	}
	return err
}

func (s *Set) resolve(owner string, spec Spec) (*registration, error) {
	r := resolver{Spec: spec, allocID: s.cfg.AllocID, nodeIP: s.cfg.NodeIP, owner: owner, namesakes: map[string]int{}}
	var resolved registration
	var errs []error
	for _, declared := range spec.Services {
		service, err := r.service(declared)
		if err == nil {
			resolved.services = append(resolved.services, service)
			continue
		}
		err = fmt.Errorf("service %q: %w", declared.Name, err)
		errs = append(errs, err)
		if slices.ContainsFunc(declared.Checks, func(c structs.Check) bool { return c.OnUpdate != onUpdateIgnore }) {
			resolved.faults = append(resolved.faults, err.Error())
		}
	}
	return &resolved, errors.Join(errs...)
}

// Remove withdraws an owner's services, and stops their checks.
func (s *Set) Remove(owner string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replace(owner, &registration{})
}

// replace carries over the checks that are unchanged, starts the new ones and
// stops the rest. s.mu is held.
func (s *Set) replace(owner string, next *registration) {
	previous := s.owners[owner]
	if previous == nil {
		previous = &registration{}
	}
	leftover := map[string]*check{}
	for _, service := range previous.services {
		for _, c := range service.checks {
			leftover[c.id] = c
		}
	}
	for _, service := range next.services {
		for i, c := range service.checks {
			if old := leftover[c.id]; old != nil && reflect.DeepEqual(old.definition, c.definition) {
				service.checks[i] = old
				delete(leftover, c.id)
			} else {
				s.start(c)
			}
		}
	}
	for _, c := range leftover {
		c.stop()
	}
	next.inherit(previous.recalled)
	s.owners[owner] = next
	if previous.recalled != nil || !slices.Equal(previous.faults, next.faults) || !slices.EqualFunc(previous.services, next.services, service.equal) {
		s.announce()
	}
}

func (a service) equal(b service) bool {
	return reflect.DeepEqual(a.endpoint, b.endpoint) && slices.Equal(a.checks, b.checks)
}

// TaskRestarted tells the checks of a task, and those of the group, that the
// task has just started. The grace of check_restart begins again, and they are
// tried early until they pass.
func (s *Set) TaskRestarted(task string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, c := range s.checks() {
		if c.owner == task || c.owner == "" {
			c.expectStart(now)
			c.wake()
		}
	}
}

// Close withdraws every service, and returns once no function of the Config is
// running or will be called.
func (s *Set) Close() {
	s.mu.Lock()
	s.closed = true
	for _, c := range s.checks() {
		c.stop()
	}
	clear(s.owners)
	s.mu.Unlock()
	s.goroutines.Wait()
}

// announce has Changed called soon, on another goroutine. s.mu is held.
func (s *Set) announce() {
	s.untold = true
	if s.announcing {
		return
	}
	s.announcing = true
	s.goroutines.Go(func() {
		for s.takeNews() {
			s.cfg.Changed()
		}
	})
}

func (s *Set) takeNews() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.announcing, s.untold = s.untold && !s.closed, false
	return s.announcing
}

// registrations lists the group's first, and then the tasks' by name. s.mu is held.
func (s *Set) registrations() (all []*registration) {
	for _, owner := range slices.Sorted(maps.Keys(s.owners)) {
		all = append(all, s.owners[owner])
	}
	return all
}

// checks lists them in the order of their services. s.mu is held.
func (s *Set) checks() (all []*check) {
	for _, r := range s.registrations() {
		for _, service := range r.services {
			all = append(all, service.checks...)
		}
	}
	return all
}
