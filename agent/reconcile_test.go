//go:build unix

package agent_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/process"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/structs"
)

// sweeper is raw_exec with a list of runs that a test controls.
type sweeper struct {
	process.RawExec
	mu          sync.Mutex
	runs        []driver.Run
	whileListed func()
}

func (s *sweeper) Runs(context.Context, string) ([]driver.Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.whileListed != nil {
		s.whileListed()
	}
	return slices.Clone(s.runs), nil
}

func (s *sweeper) Destroy(_ context.Context, run driver.Run) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = slices.DeleteFunc(s.runs, func(other driver.Run) bool { return other == run })
	return nil
}

func (s *sweeper) has(run driver.Run, whileListed func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs, s.whileListed = []driver.Run{run}, whileListed
}

// startSweeping returns once the agent has made its first round, and runs an allocation.
func (c *cluster) startSweeping() (*agent.Agent, *sweeper, *structs.Allocation) {
	s := &sweeper{RawExec: process.RawExec{Enabled: true}}
	c.config.Drivers = map[string]driver.Driver{process.RawExecName: s}
	c.link.ttl *= 1000 // A heartbeat that times out would start a round of its own.
	a := c.startAgent()
	c.verdictOn(a, "any", true)
	c.submit(shellJob(structs.JobTypeBatch, untilReleased))
	return a, s, c.allocThat(isRunning)
}

func (c *cluster) verdictOn(a *agent.Agent, allocID string, dryRun bool) structs.Verdict {
	c.Helper()
	findings, err := remote.New(a).Reconcile(c.Context(), a.NodeID(), structs.ReconcileRequest{AllocIDs: []string{allocID}, DryRun: dryRun})
	must.NoError(c, err)
	must.Len(c, 1, findings)
	return findings[0].Verdict
}

func TestOrphanIsRemovedUnlessTheRunIsDry(t *testing.T) {
	c := newCluster(t)
	a, s, alloc := c.startSweeping()
	s.has(driver.Run{AllocID: "forgotten"}, nil)
	must.Eq(t, structs.VerdictAgreed, c.verdictOn(a, alloc.ID, false))
	must.Eq(t, structs.VerdictOrphan, c.verdictOn(a, "forgotten", true))
	must.Eq(t, structs.VerdictOrphan, c.verdictOn(a, "forgotten", false))
	must.Eq(t, structs.VerdictUnknown, c.verdictOn(a, "forgotten", true))
}

func TestRunThatEndsDuringARoundIsNoOrphan(t *testing.T) {
	c := newCluster(t)
	a, s, alloc := c.startSweeping()
	s.has(driver.Run{AllocID: alloc.ID}, func() {
		c.release(alloc)
		c.allocThat((*structs.Allocation).Finished)
	})
	must.Eq(t, structs.VerdictAgreed, c.verdictOn(a, alloc.ID, true))
}
