//go:build unix

package agent_test

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func TestNewcomerWaitsForTheAllocationThatItEvicts(t *testing.T) {
	c := newClusterWith(t, server.Config{SchedulerConfig: &structs.SchedulerConfig{
		Algorithm: "binpack", Preemption: structs.Preemption{Service: true},
	}})
	a := c.startAgent()
	large := func(id string, priority int, script string) *structs.Job {
		job := shellJob(structs.JobTypeService, script)
		job.ID, job.Priority, job.Groups[0].Tasks[0].Resources.MemoryMB = id, priority, 3000
		return job
	}
	c.submit(large(jobKey.ID, 10, `trap '' TERM; echo up; `+untilReleased))
	victim := c.allocThat(isRunning)
	c.expect(c.follow(a, victim), "up\n")

	c.job.ID = "urgent"
	c.submit(large("urgent", 90, "sleep 600"))
	c.allocThat(isWaiting)
	c.release(victim)
	urgent := c.allocThat(isRunning)
	c.job = jobKey
	victim = c.allocThat((*structs.Allocation).Finished)
	must.Eq(t, structs.DesiredEvict, victim.Desired)
	must.False(t, urgent.Tasks["main"].StartedAt.Before(victim.Tasks["main"].FinishedAt))
}

func TestDispatchedJobGetsItsPayloadAndMeta(t *testing.T) {
	c := newCluster(t)
	a := c.startAgent()
	job := shellJob(structs.JobTypeBatch,
		`echo $NOMAD_JOB_PARENT_ID $NOMAD_JOB_ID $NOMAD_META_size $NOMAD_META_KIND; cat local/in/data || echo none`)
	job.ID, job.Meta = "team/encode", map[string]string{"size": "small", "kind": "video"}
	job.Parameterized = &structs.Parameterized{MetaOptional: []string{"size"}}
	job.Groups[0].Tasks[0].PayloadFile = "in/data"
	c.submit(job)
	for payload, want := range map[string]string{"\x00\xff${raw}\r\n": "\x00\xff${raw}\r\n", "": "none\n"} {
		receipt, err := c.server.DispatchJob(t.Context(), structs.DispatchRequest{
			Job: job.Key(), Payload: []byte(payload), Meta: map[string]string{"size": "large"},
		})
		must.NoError(t, err)
		c.job.ID = receipt.ChildID
		alloc := c.allocThat((*structs.Allocation).Finished)
		must.Eq(t, structs.ClientComplete, alloc.Client)
		c.expectEnd(c.follow(a, alloc), "team/encode "+receipt.ChildID+" large video\n"+want)
	}
}

func TestPayloadThatCannotBeWrittenFailsTheTask(t *testing.T) {
	c := newCluster(t)
	c.startAgent()
	job := shellJob(structs.JobTypeBatch, "true")
	job.Parameterized, job.Groups[0].Tasks[0].PayloadFile = &structs.Parameterized{}, "../tmp"
	c.submit(job)
	receipt, err := c.server.DispatchJob(t.Context(), structs.DispatchRequest{Job: jobKey, Payload: []byte("x")})
	must.NoError(t, err)
	c.job.ID = receipt.ChildID
	must.StrContains(t, eventOf(c.allocIs(structs.ClientFailed), "Setup Failure"), "is a directory")
}

func TestOverrunIsStoppedWithTheServersReason(t *testing.T) {
	c := newCluster(t)
	c.startAgent()
	job := shellJob(structs.JobTypeBatch, "sleep 600")
	job.Groups[0].MaxRunDuration = 50 * time.Millisecond
	c.submit(job)
	alloc := c.allocThat((*structs.Allocation).Finished)
	must.Eq(t, "Stopped by the server: "+structs.StatusAllocOverran, eventOf(alloc, "Stopping"))
}

func TestStopMayWaiveTheShutdownDelays(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(c *cluster, allocID string) (structs.Receipt, error){
		"job": func(c *cluster, _ string) (structs.Receipt, error) {
			return c.server.StopJob(c.Context(), jobKey, structs.StopOptions{NoShutdownDelay: true})
		},
		"purge": func(c *cluster, _ string) (structs.Receipt, error) {
			return c.server.StopJob(c.Context(), jobKey, structs.StopOptions{Purge: true, NoShutdownDelay: true})
		},
		"allocation": func(c *cluster, id string) (structs.Receipt, error) {
			return c.server.StopAllocation(c.Context(), id, structs.StopAllocationOptions{NoShutdownDelay: true})
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			a := c.startAgent()
			job := shellJob(structs.JobTypeService, politeScript)
			job.Groups[0].ShutdownDelay, job.Groups[0].Tasks[0].ShutdownDelay = time.Hour, time.Hour
			c.submit(job)
			alloc := c.allocThat(isRunning)
			logs := c.follow(a, alloc)
			c.expect(logs, "up\n")
			_, err := stop(c, alloc.ID)
			must.NoError(t, err)
			c.expectEnd(logs, "bye\n")
		})
	}
}
