package cli

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/words"
)

const (
	// settleTime is how long new allocations must stay up to count as running.
	// Without it, a program that exits on a bad argument would pass for started.
	settleTime     = time.Second
	maxAllocsShown = 10
	// afterAll is an index that makes no allocation new, for when a deployment has judged them.
	afterAll = math.MaxUint64
)

// awaitStart waits for a job to run. Allocations created before an index are held to less.
func (s *session) awaitStart(jobID string, since uint64) ([]*api.Allocation, error) {
	job, _, err := s.client.Jobs().Info(jobID, s.query())
	if err != nil {
		return nil, err
	}
	p, err := s.awaitOutcome(startup{job: job, since: since})
	if err != nil {
		return nil, err
	}
	if len(p.failed) > 0 {
		return nil, s.failureOf(p.failed)
	}
	if p.idle() && len(p.failedBefore) > 0 {
		return nil, s.earlierFailureOf(p.failedBefore)
	}
	s.out.Linef("Job %q %s", jobID, p.outcome())
	return s.printStarted(slices.Concat(p.running, p.complete))
}

func (s *session) awaitOutcome(start startup) (progress, error) {
	allocs := s.watchJobAllocs(*start.job.ID)
	var settled time.Time // zero while any has yet to start
	var wait time.Duration
	waits := waitsTold{}
	for announced := false; ; {
		list, err := allocs.next(wait)
		p := start.assess(list)
		switch {
		case err != nil || len(p.failed) > 0 || len(p.waiting) == 0 && !p.fresh:
			return p, err
		case len(p.waiting) > 0:
			if !announced {
				s.out.Linef("Waiting for %s to start", words.Count(len(p.waiting), "allocation"))
			}
			waits.tell(s, p.waiting)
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

// printStarted lists the first few allocations with their ports, and returns those that run.
func (s *session) printStarted(stubs []*api.AllocationListStub) (running []*api.Allocation, err error) {
	slices.SortFunc(stubs, byName)
	rows := output.NewTable("ID", "Name", "Node", "Status", "Ports")
	for _, stub := range stubs[:min(len(stubs), maxAllocsShown)] {
		alloc, _, err := s.client.Allocations().Info(stub.ID, s.query())
		if err != nil {
			return nil, err
		}
		var ports []string
		for _, port := range portsOf(alloc) {
			ports = append(ports, port.Label+"="+portAddr(port))
		}
		rows.Add(s.id(alloc.ID), alloc.Name, alloc.NodeName, stub.ClientStatus, strings.Join(ports, " "))
		if stub.ClientStatus == api.AllocClientStatusRunning {
			running = append(running, alloc)
		}
	}
	if len(stubs) > 0 {
		s.out.Table(rows)
	}
	if more := len(stubs) - maxAllocsShown; more > 0 {
		s.out.Linef("and %d more, which `%s` lists", more, s.command("job status "+stubs[0].JobID))
	}
	return running, nil
}
