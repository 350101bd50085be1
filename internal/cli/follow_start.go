package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
)

const (
	// settleTime is how long new allocations must stay up to count as running.
	// Without it, a program that exits on a bad argument would pass for started.
	settleTime     = time.Second
	maxAllocsShown = 10
)

func (s *session) awaitStart(eval *api.Evaluation) ([]*api.Allocation, error) {
	job, _, err := s.client.Jobs().Info(eval.JobID, s.query())
	if err != nil {
		return nil, err
	}
	p, err := s.awaitOutcome(startup{job: job, since: eval.CreateIndex})
	if err != nil {
		return nil, err
	}
	if len(p.failed) > 0 {
		return nil, s.failureOf(p.failed)
	}
	s.out.linef("Job %q %s", eval.JobID, p.outcome())
	return s.printStarted(slices.Concat(p.running, p.complete))
}

func (s *session) awaitOutcome(start startup) (progress, error) {
	allocs := s.watchJobAllocs(*start.job.ID)
	var settled time.Time // zero while any has yet to start
	var wait time.Duration
	for announced := false; ; {
		list, err := allocs.next(wait)
		p := start.assess(list)
		switch {
		case err != nil || len(p.failed) > 0 || len(p.waiting) == 0 && !p.fresh:
			return p, err
		case len(p.waiting) > 0:
			if !announced {
				s.out.linef("Waiting for %s to start", plural(len(p.waiting), "allocation"))
			}
			announced, settled, wait = true, time.Time{}, 0
			continue
		case settled.IsZero():
			settled = time.Now().Add(settleTime)
		}
		if wait = time.Until(settled); wait < time.Millisecond {
			return p, nil
		}
	}
}

// failureOf tells the story of the first of some failed allocations.
func (s *session) failureOf(failed []*api.AllocationListStub) error {
	const eventsShown = 4
	alloc, task := failed[0], failingTask(failed[0])
	what := fmt.Sprintf("allocation %s (%s) on node %s", s.id(alloc.ID), alloc.Name, alloc.NodeName)
	lines := []string{fmt.Sprintf("%s is not running: %s", what, cmp.Or(alloc.DesiredDescription, alloc.ClientDescription, alloc.ClientStatus))}
	advice := fmt.Sprintf("See `drover alloc status %s`", s.id(alloc.ID))
	if task != "" {
		lines = []string{fmt.Sprintf("task %q failed in %s:", task, what)}
		state := alloc.TaskStates[task]
		for _, event := range state.Events[max(0, len(state.Events)-eventsShown):] {
			lines = append(lines, fmt.Sprintf("  %s: %s", event.Type, eventText(event)))
		}
		if !state.StartedAt.IsZero() {
			advice = fmt.Sprintf("See its output with `drover alloc logs -stderr %s %s`", s.id(alloc.ID), task)
		}
	}
	if len(failed) > 1 {
		lines = append(lines, plural(len(failed)-1, "other allocation")+" failed too")
	}
	lines = append(lines, fmt.Sprintf("%s, or end the job with `%s`", advice, s.command("job stop "+alloc.JobID)))
	return errorOfLines(lines)
}

// printStarted lists the first few allocations with their ports, and returns those that run.
func (s *session) printStarted(stubs []*api.AllocationListStub) (running []*api.Allocation, err error) {
	slices.SortFunc(stubs, byName)
	rows := newTable("ID", "Name", "Node", "Status", "Ports")
	for _, stub := range stubs[:min(len(stubs), maxAllocsShown)] {
		alloc, _, err := s.client.Allocations().Info(stub.ID, s.query())
		if err != nil {
			return nil, err
		}
		var ports []string
		for _, port := range portsOf(alloc) {
			ports = append(ports, port.Label+"="+portAddr(port))
		}
		rows.add(s.id(alloc.ID), alloc.Name, alloc.NodeName, stub.ClientStatus, strings.Join(ports, " "))
		if stub.ClientStatus == api.AllocClientStatusRunning {
			running = append(running, alloc)
		}
	}
	if len(stubs) > 0 {
		s.out.table(rows)
	}
	if more := len(stubs) - maxAllocsShown; more > 0 {
		s.out.linef("and %d more, which `%s` lists", more, s.command("job status "+stubs[0].JobID))
	}
	return running, nil
}
