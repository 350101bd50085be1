package engine

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

func (r *rig) accept(job *structs.Job) {
	submission, err := NewSubmission(job, structs.SubmitOptions{})
	must.NoError(r.t, err)
	_, err = r.SubmitJob(submission)
	must.NoError(r.t, err)
}

func TestLaunchesMissedWithoutALeaderAreMadeUpOnce(t *testing.T) {
	r := newRig(t)
	hourly := testutil.Job("backup", 1, testutil.Type(structs.JobTypeBatch), func(j *structs.Job) {
		j.Periodic = &structs.Periodic{Crons: []string{"@hourly"}}
	})
	r.accept(hourly)
	for range 2 {
		r.Engine = New(r.config, r.queue.Snapshot(), time.Unix(1e9, 0).Add(10*time.Hour))
		r.Tick()
		must.SliceLen(t, 1, slices.Collect(r.queue.Snapshot().Children(hourly.Key())))
	}
}

func TestCollectionTakesALargeStateInSteps(t *testing.T) {
	const jobs = 5000
	r := newRig(t)
	for i := range jobs {
		r.accept(testutil.Job(fmt.Sprint("job-", i), 0, testutil.Type(structs.JobTypeBatch)))
		task := r.NextTask()
		task.Run()
		r.Finish(task)
	}
	remaining := func() int { return len(slices.Collect(r.queue.Snapshot().JobKeys(structs.JobKey{}))) }
	r.SetTime(r.now.Add(5 * time.Hour))
	r.Tick()
	must.Between(t, 1, remaining(), jobs-1)
	for !r.NextTick().After(r.now) {
		r.Tick()
	}
	must.Zero(t, remaining())
}
