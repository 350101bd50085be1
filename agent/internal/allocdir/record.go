package allocdir

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/drover-sched/drover/internal/atomicfile"
)

// Run is one run of a task, named so that it can be found with no other record.
type Run struct {
	Driver, Task string
	Number       int
}

// MakeRecord durably creates the folder of the agent's notes.
func (d Dir) MakeRecord() error {
	if err := makeDir(d.Record, 0o700); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(d.Record))
}

// AllocFile returns where the allocation itself is kept.
func (d Dir) AllocFile() string { return filepath.Join(d.Record, "allocation.json") }

// ProgressFile returns where it is noted how far the tasks have come.
func (d Dir) ProgressFile() string { return filepath.Join(d.Record, "progress.json") }

func (d Dir) runs() string { return filepath.Join(d.Record, "runs") }

// RunDir returns the folder for a driver's notes on a run.
func (d Dir) RunDir(run Run) string {
	return filepath.Join(d.runs(), run.Driver, run.Task, strconv.Itoa(run.Number))
}

// Runs lists the runs that have a folder.
func (d Dir) Runs() (runs []Run) {
	for _, driver := range namesIn(d.runs()) {
		for _, task := range namesIn(d.runs(), driver) {
			for _, digits := range namesIn(d.runs(), driver, task) {
				if number, err := strconv.Atoi(digits); err == nil {
					runs = append(runs, Run{driver, task, number})
				}
			}
		}
	}
	return runs
}

func namesIn(path ...string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(path...)) // What cannot be listed has nothing to offer.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
