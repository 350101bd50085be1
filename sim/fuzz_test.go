package sim_test

import (
	"context"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/structs"
)

func TestFuzz(t *testing.T) {
	result, err := sim.Fuzz(t.Context(), sim.FuzzConfig{Seed: 1, Runs: 120})
	must.NoError(t, err, must.Sprint("for the script, run: go run ./cmd/drover sim fuzz -runs 120"))
	must.Eq(t, 120, result.Runs)
	for _, reason := range []string{
		structs.StatusAllocNotNeeded, structs.StatusAllocReconnected, structs.StatusAllocMigrating, structs.StatusAllocUpdating,
		structs.StatusAllocLost, structs.StatusAllocUnknown, structs.StatusAllocInPlace, structs.StatusAllocNodeTainted,
		structs.StatusAllocRescheduled, structs.DescBlockedEvalMaxPlan, structs.DescBlockedEvalFailedPlacements,
		structs.DescReschedulingFollowupEval, structs.DescDisconnectTimeoutFollowupEval,
	} {
		must.Positive(t, result.Coverage["reason: "+reason], must.Sprint(reason))
	}
	for _, situation := range []string{
		"surge", "surge given up", "move for a window", "machine down", "decline: no room", "fallback",
		"reservation", "wait for: quota", "wait for: dependency", "wait for: concurrency", "wait for: gang", "wait for: reserved",
		"reason: " + structs.StatusAllocGangBroken, "move for a rebalance", "rebalance on a copy", "suggestion heeded",
	} {
		must.Positive(t, result.Coverage[situation], must.Sprint(situation))
	}
}

func trace(t *testing.T, seed uint64, runs int) string {
	var text strings.Builder
	_, err := sim.Fuzz(t.Context(), sim.FuzzConfig{Seed: seed, Runs: runs, Trace: &text})
	must.NoError(t, err)
	return text.String()
}

func TestARunDependsOnlyOnItsSeed(t *testing.T) {
	must.Eq(t, trace(t, 7, 1)+trace(t, 8, 1)+trace(t, 9, 1), trace(t, 7, 3))
}

func TestATraceReplays(t *testing.T) {
	_, fuzzed, _ := strings.Cut(trace(t, 7, 1), "\n")
	var script []string
	for line := range strings.Lines(fuzzed) {
		if command, found := strings.CutPrefix(line, "> "); found {
			script = append(script, strings.TrimSpace(command))
		}
	}
	var replayed strings.Builder
	must.NoError(t, sim.Replay(script, sim.Config{Seed: 7, Trace: &replayed}))
	must.StrHasPrefix(t, fuzzed, replayed.String())
}

func TestFuzzStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := sim.Fuzz(ctx, sim.FuzzConfig{Runs: 1 << 40})
	must.ErrorIs(t, err, context.Canceled)
}

func TestReplayNamesAFaultyLine(t *testing.T) {
	err := sim.Replay([]string{"node a", "", "job web cuont=2"}, sim.Config{})
	must.EqError(t, err, `line 3: job: unexpected "cuont=2"`)
}

func TestDelayedReports(t *testing.T) {
	p := sim.NewPlayer(sim.Config{})
	play := func(lines ...string) (last string) {
		for _, line := range lines {
			var err error
			last, err = p.Do(line)
			must.NoError(t, err)
		}
		return last
	}
	must.Eq(t, "web[0] v0 run/pending on a\n", play("node a", "job web", "report running unhealthy delayed", "show allocs"))
	must.Eq(t, "web[0] v0 run/running on a unhealthy\n", play("deliver again", "show allocs"))
	must.Eq(t, "web[0] v0 run/running on a\n", play("report running healthy", "deliver", "show allocs"))
}
