//go:build unix

package agent_test

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// inVirtualTime runs a test on a server and an agent with their default timings, and
// a clock that skips every wait. Processes and sockets keep real time, so its tasks
// are puppets, which it receives as they start.
func inVirtualTime(t *testing.T, test func(c *cluster, started <-chan *puppet)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c, started := buildCluster(t, server.Config{}, &link{}), make(puppets, 10)
		c.config.Drivers = map[string]driver.Driver{"puppet": started}
		test(c, started)
	})
}

func puppetJob(kind structs.JobType) *structs.Job {
	job := shellJob(kind, "")
	task := job.Groups[0].Tasks[0]
	task.Driver, task.Config = "puppet", nil
	return job
}

// puppets is a driver whose runs do nothing until they are told to end.
type puppets chan *puppet

func (puppets) Status(context.Context) structs.DriverStatus {
	return structs.DriverStatus{Detected: true, Healthy: true}
}

func (puppets) Check(json.RawMessage) []structs.Problem { return nil }

func (started puppets) Start(context.Context, driver.Task) (driver.Handle, error) {
	p := &puppet{done: make(chan struct{}), signals: make(chan string, 1)}
	p.exit = sync.OnceFunc(func() { close(p.done) })
	started <- p
	return p, nil
}

func (puppets) Attach(context.Context, driver.Task) (driver.Handle, error) {
	return nil, driver.ErrNotStarted
}

// puppet is one run. It always exits with success.
type puppet struct {
	exit     func()
	done     chan struct{}
	signals  chan string
	stubborn atomic.Bool // it outlives its signal
}

func (p *puppet) Signal(name string) error {
	if p.signals <- name; !p.stubborn.Load() {
		p.exit()
	}
	return nil
}

func (p *puppet) Kill() error {
	p.exit()
	return nil
}

func (p *puppet) Done() <-chan struct{}      { return p.done }
func (*puppet) Exit() driver.Exit            { return driver.Exit{} }
func (*puppet) Detach()                      {}
func (*puppet) Remove(context.Context) error { return nil }
