package sim

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"github.com/drover-sched/drover/sim/internal/generate"
)

// FuzzConfig describes a series of generated runs.
type FuzzConfig struct {
	Seed  uint64    // of the first run; each one after has the next
	Runs  int       // how many
	Trace io.Writer // receives each line and each decision, in the order of the seeds
}

// FuzzResult is what the runs that held came across.
type FuzzResult struct {
	Runs     int            // how many held
	Coverage map[string]int // its keys are for people, and may change
}

// Fuzz generates scripts and checks each as [Replay] does, on all cores. It stops
// when ctx ends, or at the lowest seed that gives a [*Violation], whose script it shrinks.
func Fuzz(ctx context.Context, config FuzzConfig) (FuzzResult, error) {
	result := FuzzResult{Coverage: map[string]int{}}
	for result.Runs < config.Runs {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		first, count := config.Seed+uint64(result.Runs), min(config.Runs-result.Runs, runsPerCore*runtime.GOMAXPROCS(0))
		for _, run := range fuzzAll(first, count, config.Trace != nil) {
			if config.Trace != nil {
				_, _ = run.trace.WriteTo(config.Trace)
			}
			if violation, broken := errors.AsType[*Violation](run.err); broken {
				return result, shrink(ctx, violation, Replay)
			} else if run.err != nil {
				return result, run.err
			}
			result.Runs++
			for what, times := range run.coverage {
				result.Coverage[what] += times
			}
		}
	}
	return result, nil
}

// runsPerCore is how many runs each core makes between looks at their results.
const runsPerCore = 16

type fuzzRun struct {
	trace    bytes.Buffer
	coverage map[string]int
	err      error
}

func fuzzAll(first uint64, count int, traced bool) []*fuzzRun {
	runs, cores := make([]*fuzzRun, count), runtime.GOMAXPROCS(0)
	var workers sync.WaitGroup
	for core := range cores {
		workers.Go(func() {
			for i := core; i < count; i += cores {
				runs[i] = fuzzOne(first+uint64(i), traced)
			}
		})
	}
	workers.Wait()
	return runs
}

func fuzzOne(seed uint64, traced bool) *fuzzRun {
	run, config := &fuzzRun{}, Config{Seed: seed}
	if traced {
		config.Trace = &run.trace
		fmt.Fprintf(config.Trace, "# seed %d\n", seed)
	}
	t := newTrial(config)
	run.err, run.coverage = t.run(generate.Script(seed, t.player.cluster.State)), t.checker.Tally
	run.coverage["line played"] = len(t.played)
	return run
}
