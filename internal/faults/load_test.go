//go:build linux

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

// callTimeout is when a client gives up. It outlasts a failover, and not a long fault.
const callTimeout = 8 * time.Second

// load is the clients of a cluster, and what they have been told.
type load struct {
	*cluster
	history *history
	// Each is written by one client, and read once that has stopped.
	submitted  []string          // the jobs that were acknowledged
	dispatched map[string]string // the acknowledged children, by ticket

	wanted  context.Context
	cancel  context.CancelFunc
	clients sync.WaitGroup
}

func (c *cluster) startLoad(seed uint64) *load {
	l := &load{cluster: c, history: newHistory(), dispatched: map[string]string{}}
	l.wanted, l.cancel = context.WithCancel(c.ctx)
	c.t.Cleanup(l.stop)
	var senders []sender
	for _, s := range c.servers {
		senders = append(senders, c.overHTTP(s, ""), overRPC(c.newClient()))
	}
	for id, send := range senders {
		l.useVariables(id, send, rand.New(rand.NewPCG(seed, uint64(id))))
	}
	l.submitJobs()
	l.dispatchJobs()
	return l
}

// stop lets the calls that are under way finish.
func (l *load) stop() {
	l.cancel()
	l.clients.Wait()
}

func (l *load) repeat(gap time.Duration, do func(ctx context.Context, turn int)) {
	l.clients.Go(func() {
		for turn := 0; l.wanted.Err() == nil; turn++ {
			ctx, cancel := context.WithTimeout(l.ctx, callTimeout)
			do(ctx, turn)
			cancel()
			time.Sleep(gap)
		}
	})
}

func (l *load) useVariables(id int, send sender, random *rand.Rand) {
	verbs, lastSeen := []verb{read, read, read, write, checkAndSet, checkAndSet, remove}, map[string]version{}
	l.repeat(10*time.Millisecond, func(ctx context.Context, turn int) {
		r := request{verb: verbs[random.IntN(len(verbs))], path: l.history.path(random.IntN(len(l.history.retired)))}
		if r.verb == write || r.verb == checkAndSet {
			r.value, r.expected = fmt.Sprintf("%d.%d", id, turn), lastSeen[r.path]
		}
		if o, err := l.history.record(id, r, send.within(ctx)); err != nil {
			time.Sleep(200 * time.Millisecond) // or a failing server would fill the history with unknowns
		} else if !o.refused {
			lastSeen[r.path] = o.version
		}
	})
}

func shellJob(id string, kind structs.JobType, count int, script string) *structs.Job {
	config, _ := json.Marshal(map[string]any{"command": "/bin/sh", "args": []string{"-c", script}})
	task := &structs.Task{Name: "main", Driver: "raw_exec", Config: config, Resources: structs.Resources{CPU: 10, MemoryMB: 16}}
	task.Logs.MaxFiles, task.Logs.MaxFileSizeMB = 1, 1
	group := &structs.Group{Name: "main", Count: count, Disk: structs.EphemeralDisk{SizeMB: 10}, Tasks: []*structs.Task{task}}
	return &structs.Job{ID: id, Type: kind, Groups: []*structs.Group{group}}
}

// submitJobs makes writes that nothing overwrites, so that the loss of any shows.
func (l *load) submitJobs() {
	user := l.newClient()
	l.repeat(100*time.Millisecond, func(ctx context.Context, turn int) {
		job := shellJob(fmt.Sprintf("idle-%d", turn), structs.JobTypeService, 0, "true")
		if _, err := user.SubmitJob(ctx, job, structs.SubmitOptions{}); err == nil {
			l.submitted = append(l.submitted, job.ID)
		}
	})
}

// runsFile gets a line from each task as it starts: its allocation and its job.
func (c *cluster) runsFile() string { return filepath.Join(c.folder, "runs") }

const parentID = "work"

// dispatchJobs gives no idempotency token, so only the cluster's own care keeps a repeat from making a second child.
func (l *load) dispatchJobs() {
	parent := shellJob(parentID, structs.JobTypeBatch, 1, fmt.Sprintf(`echo "$NOMAD_ALLOC_ID $NOMAD_JOB_ID" >>'%s'; sleep 0.5`, l.runsFile()))
	parent.Parameterized = &structs.Parameterized{}
	user := l.newClient()
	_, err := user.SubmitJob(l.ctx, parent, structs.SubmitOptions{})
	must.NoError(l.t, err)
	l.repeat(300*time.Millisecond, func(ctx context.Context, turn int) {
		ticket := fmt.Sprintf("ticket%d", turn)
		if receipt, err := user.DispatchJob(ctx, structs.DispatchRequest{Job: structs.JobKey{ID: parentID}, IDPrefix: ticket}); err == nil {
			l.dispatched[ticket] = receipt.ChildID
		}
	})
}
