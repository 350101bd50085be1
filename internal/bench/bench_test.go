package bench

import (
	"context"
	"os"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

// tiny returns options whose folder must be empty again when the test ends.
func tiny(t *testing.T) Options {
	parent := t.TempDir()
	t.Cleanup(func() {
		left, err := os.ReadDir(parent)
		must.NoError(t, err)
		must.SliceEmpty(t, left)
	})
	return Options{Executable: "drover", Parent: parent, Scale: 0.002, Progress: func(Progress) {}}
}

func named(name string) Workload {
	for _, w := range Workloads() {
		if w.Name == name {
			return w
		}
	}
	panic("no workload " + name)
}

func TestEveryWorkloadPassesItsAuditAndGivesFigures(t *testing.T) {
	headlines := map[string][2]string{
		"bulk":       {"", "restart"},
		"snapshots":  {"", "snapshots on disk"},
		"live":       {"", "all deployments successful"},
		"heartbeats": {"", "silent node down after"},
		"wide":       {"4 groups", "updated"},
		"tall":       {"25 allocations", "healthy"},
		"churn":      {"100%", "disk"},
		"refill":     {"", "refill, median"},
		"queries":    {"pending evaluations", "middle page"},
		"tasks":      {"", "memory of all processes"},
		"replicated": {"3 servers", "share of one server's rate"},
		"failover":   {"paused", "at worst"},
	}
	for _, w := range Workloads() {
		t.Run(w.Name, func(t *testing.T) {
			t.Parallel()
			if w.Name == "heartbeats" { // The defaults take a minute.
				w.settings = "min_heartbeat_ttl = \"150ms\"\nheartbeat_grace = \"4s\""
			}
			options := tiny(t)
			var last Progress
			options.Progress = func(p Progress) { last = p }
			result, err := w.Run(t.Context(), options)
			must.NoError(t, err)
			must.Eq(t, last.Total, last.Done)
			var given [][2]string
			for _, figure := range result.Figures {
				given = append(given, [2]string{figure.Of, figure.Name})
				if runtime.GOOS == "linux" {
					must.NotNil(t, figure.Value, must.Sprint(figure.Name))
				}
			}
			must.SliceContains(t, given, headlines[w.Name])
		})
	}
}

func TestAnInterruptedWorkloadLeavesNothing(t *testing.T) {
	for _, step := range []string{"starting the server", "registering nodes", "placing", "restarting"} {
		ctx, interrupt := context.WithCancel(t.Context())
		options := tiny(t)
		options.Progress = func(p Progress) {
			if p.Step == step {
				interrupt()
			}
		}
		_, err := named("bulk").Run(ctx, options)
		must.ErrorIs(t, err, context.Canceled, must.Sprint(step))
		interrupt()
	}
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	w := named("bulk")
	w.settings = "no_such_key = 1"
	_, err := w.Run(t.Context(), tiny(t))
	must.ErrorContains(t, err, "no_such_key")
}

func TestTheAuditOfAFailoverFindsALostWrite(t *testing.T) {
	trial := &trial{Options: tiny(t), withPeers: true}
	err := trial.onCluster(t.Context(), func(c *cluster) error {
		f := &failoverRun{cluster: c}
		must.NoError(t, f.write(c.user))
		must.NoError(t, f.audit(new(atomic.Int64)))
		_, err := c.user.DeleteVariable(c.ctx, f.acknowledged[0], structs.WriteOptions{})
		must.NoError(t, err)
		return f.audit(new(atomic.Int64))
	})
	must.ErrorIs(t, err, errAudit)
}

func TestAServerThatDiesIsNamedAsTheCause(t *testing.T) {
	trial := &trial{Options: tiny(t)}
	err := trial.onCluster(t.Context(), func(c *cluster) error {
		must.NoError(t, c.server.process().Kill())
		return c.join(1, nil)
	})
	must.ErrorContains(t, err, "the server exited")
}
