//go:build unix

package agent_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/structs"
)

// runAs runs a job of that ID until its allocation matches.
func (c *cluster) runAs(id string, job *structs.Job, match func(*structs.Allocation) bool) *structs.Allocation {
	c.Helper()
	job.ID, c.job.ID = id, id
	c.submit(job)
	return c.allocThat(match)
}

func (c *cluster) finishJob(id string) *structs.Allocation {
	c.Helper()
	return c.runAs(id, shellJob(structs.JobTypeBatch, "echo "+id), (*structs.Allocation).Finished)
}

func (c *cluster) untilTidied(alloc *structs.Allocation) {
	c.Helper()
	c.until(func() bool { return !exists(c.folderOf(alloc)) })
}

func TestTidyingKeepsTheLatestFolders(t *testing.T) {
	c := newCluster(t)
	c.config.Tidying = agent.Tidying{Keep: 1, DiskPercent: 100, Interval: time.Millisecond}
	a := c.startAgent()
	running := c.runAs("running", shellJob(structs.JobTypeService, "sleep 600"), isRunning)
	older, latest := c.finishJob("older"), c.finishJob("latest")
	c.untilTidied(older)
	must.DirExists(t, c.folderOf(running))
	c.expectEnd(c.follow(a, latest), "latest\n")

	_, err := remote.New(a).Logs(t.Context(), older.ID, structs.LogRequest{Task: "main"})
	must.ErrorIs(t, err, structs.ErrNotFound)
	must.ErrorContains(t, err, "removed its logs")
}

func TestTidyingOfAFullDiskSparesOnlyWhatRuns(t *testing.T) {
	c := newCluster(t)
	c.config.Tidying = agent.Tidying{DiskPercent: math.SmallestNonzeroFloat64, Interval: time.Millisecond}
	c.startAgent()
	running := c.runAs("running", shellJob(structs.JobTypeService, "sleep 600"), isRunning)
	c.untilTidied(c.finishJob("finished"))
	must.DirExists(t, c.folderOf(running))
}

func TestStickyDiskOutlastsAVersionThatNeverRanAndTidying(t *testing.T) {
	c := newCluster(t)
	c.config.Tidying = agent.Tidying{Keep: 1, DiskPercent: 100, Interval: time.Millisecond}
	a := c.startAgent()
	sticky := func(script string) *structs.Job {
		job := shellJob(structs.JobTypeService, script+"; exec sleep 600")
		job.Groups[0].Disk.Sticky = true
		job.Groups[0].Reschedule = &structs.ReschedulePolicy{Attempts: 1, Interval: 2 * time.Hour, Delay: time.Hour}
		return job
	}
	first := c.runAs("db", sticky("echo precious >local/data; echo written"), isRunning)
	c.expect(c.follow(a, first), "written\n")

	faulty := sticky("")
	faulty.Groups[0].Tasks[0].Config = json.RawMessage(`{"comand": "true"}`)
	failed := c.runAs("db", faulty, func(a *structs.Allocation) bool { return a.Client == structs.ClientFailed })
	other := c.finishJob("other")
	c.finishJob("another")
	c.untilTidied(other) // which is later in line than the first

	mended := c.runAs("db", sticky("cat local/data || echo lost-it!"), isRunning)
	must.Eq(t, failed.ID, mended.Previous)
	c.expect(c.follow(a, mended), "precious\n")
	c.untilTidied(first)
}
