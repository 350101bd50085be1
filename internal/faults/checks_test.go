//go:build linux

package faults

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/backup"
	"github.com/drover-sched/drover/structs"
)

// ledger sets what clients were told beside what the cluster has, and what its tasks did.
type ledger struct {
	submitted  []string
	dispatched map[string]string

	jobs   []string
	allocs map[string][]*structs.Allocation // of each child
	runs   string
}

// settle returns once all the dispatched work has ended.
func (l *load) settle() ledger {
	books := ledger{submitted: l.submitted, dispatched: l.dispatched, allocs: map[string][]*structs.Allocation{}}
	l.eventually("the dispatched work has ended", func(ctx context.Context) error {
		summaries, _, err := l.admin.Jobs(ctx, structs.Wait{})
		books.jobs = nil
		for _, job := range summaries {
			id := job.Job.ID
			if books.jobs = append(books.jobs, id); ticketOf(id) == "" || books.allocs[id] != nil {
				continue
			}
			if job.Status != structs.JobDead {
				return fmt.Errorf("%s is %s", id, job.Status)
			}
			if books.allocs[id], _, err = l.admin.JobAllocations(ctx, job.Job, structs.Wait{}); err != nil {
				break
			}
		}
		return err
	})
	runs, err := os.ReadFile(l.runsFile())
	must.NoError(l.t, err)
	books.runs = string(runs)
	return books
}

// ticketOf returns "" for a job that was not dispatched.
func ticketOf(jobID string) string {
	if rest, isChild := strings.CutPrefix(jobID, parentID+"/dispatch-"); isChild {
		ticket, _, _ := strings.Cut(rest, "-")
		return ticket
	}
	return ""
}

func (l ledger) check() error { return errors.Join(l.checkJobs(), l.checkRuns()) }

func (l ledger) checkJobs() (failures error) {
	exists, childOf := map[string]bool{}, map[string]string{}
	for _, id := range l.jobs {
		ticket := ticketOf(id)
		if ticket != "" && childOf[ticket] != "" {
			failures = errors.Join(failures, fmt.Errorf("one dispatch made both %s and %s", childOf[ticket], id))
		}
		exists[id], childOf[ticket] = true, id
	}
	for _, id := range slices.AppendSeq(slices.Clone(l.submitted), maps.Values(l.dispatched)) {
		if !exists[id] {
			failures = errors.Join(failures, fmt.Errorf("%s was acknowledged, and is lost", id))
		}
	}
	return failures
}

// checkRuns lets a job have another allocation only in place of one that was lost with its node.
func (l ledger) checkRuns() (failures error) {
	failf := func(format string, args ...any) { failures = errors.Join(failures, fmt.Errorf(format, args...)) }
	runs := map[string]int{}
	for line := range strings.Lines(l.runs) {
		alloc, job, _ := strings.Cut(strings.TrimSpace(line), " ")
		if runs[alloc]++; runs[alloc] == 2 {
			failf("allocation %s of %s ran twice", alloc, job)
		}
		if !slices.ContainsFunc(l.allocs[job], func(a *structs.Allocation) bool { return a.ID == alloc }) {
			failf("allocation %s of %s ran, and the servers have no record of it", alloc, job)
		}
	}
	for job, allocs := range l.allocs {
		kept := slices.DeleteFunc(slices.Clone(allocs), wasLost)
		switch {
		case len(kept) > 1:
			failf("%s has %d allocations that were not lost", job, len(kept))
		case !slices.ContainsFunc(allocs, func(a *structs.Allocation) bool { return runs[a.ID] > 0 }):
			failf("%s never ran", job)
		}
	}
	return failures
}

func wasLost(a *structs.Allocation) bool { return a.DesiredDescription == structs.StatusAllocLost }

// readBack ends each variable's history with what it finally holds.
func (l *load) readBack() {
	for _, path := range slices.Collect(maps.Keys(l.history.byPath)) {
		l.eventually(path+" is read", func(ctx context.Context) error {
			_, err := l.history.record(0, request{verb: read, path: path}, overRPC(l.admin).within(ctx))
			return err
		})
	}
}

// compareReplicas demands the same state of each server, byte for byte. Any write meanwhile makes them differ.
func (c *cluster) compareReplicas(ctx context.Context) error {
	first, err := c.stateOf(ctx, c.servers[0])
	if err != nil {
		return err
	}
	for _, s := range c.servers[1:] {
		if own, err := c.stateOf(ctx, s); err != nil || !bytes.Equal(first, own) {
			return cmp.Or(err, fmt.Errorf("the states of %s and %s differ", c.servers[0], s))
		}
	}
	return nil
}

// stateOf returns a server's own copy, without the backup around it, which has the time.
func (c *cluster) stateOf(ctx context.Context, server *agent) (saved []byte, _ error) {
	file, err := c.get(ctx, server, "/v1/operator/snapshot?stale")
	if err != nil {
		return nil, err
	}
	_, err = backup.Read(bytes.NewReader(file), func(_ backup.Meta, state io.Reader) (err error) {
		saved, err = io.ReadAll(state)
		return err
	})
	return saved, err
}

// nodeWatch knows when each node last changed its status, and when it was last the victim of a fault.
type nodeWatch struct {
	changed, struck map[string]time.Time
}

func watchNodes(ready []*structs.Node) nodeWatch {
	w := nodeWatch{map[string]time.Time{}, map[string]time.Time{}}
	for _, node := range ready {
		w.changed[node.Name] = node.StatusTime
	}
	return w
}

// check is given the nodes when all are ready. Only one that has lately been a victim may have been anything else.
func (w nodeWatch) check(ready []*structs.Node, victims []*agent) (failures error) {
	for _, victim := range victims {
		w.struck[victim.name] = time.Now()
	}
	for _, node := range ready {
		excusedUntil := w.struck[node.Name].Add(heartbeatTTL + heartbeatGrace)
		if !node.StatusTime.Equal(w.changed[node.Name]) && node.StatusTime.After(excusedUntil) {
			failures = errors.Join(failures, fmt.Errorf("%s was marked down, though it could reach the servers", node.Name))
		}
		w.changed[node.Name] = node.StatusTime
	}
	return failures
}
