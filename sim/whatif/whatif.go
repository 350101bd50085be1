// Package whatif says what some changes would do to a cluster, by making them to a
// simulated copy that runs the real engine.
//
// Take a [Start] from [ReadSnapshot] or [ReadCluster], and pass it to [Run] with
// some changes. The same input always gives the same [Report].
package whatif

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/drover-sched/drover/internal/backup/contents"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Start is a cluster at one moment. Nothing in this package changes it.
type Start struct {
	State *state.Snapshot // the cluster's records
	Time  time.Time       // at which the simulation begins
}

// ReadSnapshot reads what `drover operator snapshot save` wrote. It needs no keyring.
func ReadSnapshot(in io.Reader) (Start, error) {
	saved, meta, err := contents.Unpack(in)
	return Start{saved, meta.CreateTime}, err
}

// The default for [Options.Horizon], and the most that it or a [Wait] may be.
const (
	defaultHorizon = 24 * time.Hour
	maxHorizon     = 365 * 24 * time.Hour
)

// Options qualify a run. The zero value is a good one.
type Options struct {
	// Horizon is how much time may pass after the last change, for disconnect windows,
	// reschedule delays and drains' deadlines. 0 means a day, and below 0 none.
	Horizon time.Duration
	// Plugins are those of the cluster's servers. No snapshot holds them.
	Plugins []scheduler.Plugin
}

// Run makes the changes in order, each once the engine has done all that it can about
// the one before, and then lets time pass. It reports how the outcome differs from
// that of making no change for as long.
func Run(ctx context.Context, start Start, changes []Change, options Options) (_ *Report, err error) {
	defer survive(&err)
	if start.State == nil {
		return nil, structs.ErrInvalid.Withf("the start has no state")
	}
	if err := cmp.Or(checkSpan("the horizon", max(0, options.Horizon)), scheduler.ValidatePlugins(options.Plugins)); err != nil {
		return nil, err
	}
	config := sim.Config{Start: start.Time, Plugins: options.Plugins, Region: regionOf(start.State, changes)}
	changed, err := open(ctx, config, start.State)
	if err != nil {
		return nil, err
	}
	base, began := changed.State(), changed.Now()
	report := &Report{Index: start.State.Index()}
	for _, change := range changes {
		done, err := changed.make(change)
		if err != nil {
			return nil, err
		}
		report.Changes = append(report.Changes, done)
	}
	if err := changed.awaitTimers(cmp.Or(options.Horizon, defaultHorizon)); err != nil {
		return nil, err
	}
	report.Elapsed = changed.Now().Sub(began)
	unchanged, err := leftAlone(ctx, config, base, report.Elapsed)
	if err != nil {
		return nil, err
	}
	report.compare(base, unchanged, changed.State())
	report.Notes = append(append(changed.notes, report.Notes...), pluginNotes(changed.State(), options.Plugins)...)
	return report, nil
}

// survive turns the simulator's panic into an error, as a state from a file may be one that no engine would make.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the simulation failed: %v", cause)
	}
}

func checkSpan(what string, span time.Duration) error {
	if span < 0 || span > maxHorizon {
		return structs.ErrInvalid.Withf("%s is %v, and must be from 0 to %.0fh", what, span, maxHorizon.Hours())
	}
	return nil
}

// leftAlone returns what becomes of a state at rest in some time.
func leftAlone(ctx context.Context, config sim.Config, base *state.Snapshot, span time.Duration) (*state.Snapshot, error) {
	if span == 0 {
		return base, nil
	}
	w, err := open(ctx, config, base)
	if err == nil {
		err = w.pass(span)
	}
	return w.State(), err
}

// regionOf goes by the jobs, since a state does not say which region it is of.
func regionOf(s *state.Snapshot, changes []Change) string {
	for job := range s.Jobs(structs.JobKey{}) {
		if namesRegion(job) {
			return job.Region
		}
	}
	for _, change := range changes {
		if p, ok := change.(placed); ok {
			change = p.Change
		}
		if submit, ok := change.(Submit); ok && namesRegion(submit.Job) {
			return submit.Job.Region
		}
	}
	return ""
}

func namesRegion(job *structs.Job) bool {
	return job != nil && job.Region != "" && job.Region != "global"
}
