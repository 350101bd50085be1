package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/backoff"
)

// handle follows one container. It keeps no connection that it cannot make
// again, so it outlasts a restart of the engine.
type handle struct {
	driver     *Driver
	id         string
	source     string // see [Driver.Source]
	stopSignal string
	ip         string
	ports      map[string]int
	release    func()      // lets go of the image, once
	killed     atomic.Bool // by this handle, which explains a SIGKILL
	killOwed   atomic.Bool // it is being repeated until the engine answers

	ctx     context.Context // ended by Detach
	detach  context.CancelFunc
	stopped chan struct{} // closed when it no longer follows the container, for whatever reason
	done    chan struct{}
	exit    driver.Exit
}

var _ interface {
	driver.Handle
	driver.Execer
	driver.Meter
	driver.Addresser
} = (*handle)(nil)

func (d *Driver) watch(task driver.Task, c container.InspectResponse, held *image) (*handle, error) {
	h := &handle{
		driver: d, id: c.ID, source: string(held.name) + " " + c.Image, stopSignal: cmp.Or(c.Config.StopSignal, "SIGTERM"),
		release: sync.OnceFunc(func() { d.release(held) }),
		stopped: make(chan struct{}), done: make(chan struct{}),
	}
	h.ip, _ = addressOf(c)
	_ = json.Unmarshal([]byte(c.Config.Labels[labelPorts]), &h.ports) // empty if none is mapped
	out, err := openOutput(task, c)
	if err != nil {
		return nil, fmt.Errorf("cannot open the task's logs: %w", err)
	}
	h.ctx, h.detach = context.WithCancel(d.ctx)
	if !d.spawn(func() { h.follow(out) }) {
		out.close()
		return nil, driver.Transient(errors.New("the driver is closed"))
	}
	return h, nil
}

func (h *handle) engine() *engine { return h.driver.engine.Load() }

func (h *handle) follow(out *output) {
	defer close(h.stopped)
	defer h.detach()
	live, endLive := context.WithCancel(h.ctx)
	var copying sync.WaitGroup
	copying.Go(func() { out.stream(live, h.driver) })
	exit := h.awaitExit()
	endLive()
	copying.Wait()
	// A live stream can end before its last lines, so the rest is fetched apart.
	out.drain(h.ctx, h.driver)
	out.close()
	if h.ctx.Err() == nil {
		h.exit = exit
		close(h.done)
	}
}

// awaitExit returns early, with nothing of meaning, if the handle is detached.
func (h *handle) awaitExit() driver.Exit {
	var pause backoff.Backoff
	for {
		e := h.engine()
		waiting := e.ContainerWait(h.ctx, h.id, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
		select { // the state is what counts, whichever it is
		case <-waiting.Result:
		case <-waiting.Error: //nolint:errcheck // as above
		}
		found, err := e.inspect(h.ctx, h.id)
		switch {
		case errdefs.IsNotFound(err):
			return driver.Exit{Lost: "the container was removed from the engine"}
		case err == nil && !found.State.Running:
			return h.exitOf(found.State)
		case !backoff.Sleep(h.ctx, pause.Next()):
			return driver.Exit{}
		}
	}
}

func (h *handle) Done() <-chan struct{} { return h.done }

func (h *handle) Exit() driver.Exit { return h.exit }

func (h *handle) Address() (string, map[string]int) { return h.ip, maps.Clone(h.ports) }

func (h *handle) Signal(name string) error {
	if name = cmp.Or(name, h.stopSignal); name == "SIGKILL" {
		h.killed.Store(true)
	}
	ctx, cancel := context.WithTimeout(h.driver.ctx, callTimeout)
	defer cancel()
	_, err := h.engine().ContainerKill(ctx, h.id, client.ContainerKillOptions{Signal: name})
	if err == nil || errdefs.IsConflict(err) || errdefs.IsNotFound(err) { // it has ended
		return nil
	}
	return failure("send "+name, err)
}

// Kill holds even if the engine is away: it is repeated when that comes back.
func (h *handle) Kill() error {
	kill := func(*engine) error { return h.Signal("SIGKILL") }
	err := kill(nil)
	if isUnreachable(err) && !h.killOwed.Swap(true) {
		h.driver.spawn(func() { _ = h.driver.persist(h.ctx, kill) })
	}
	return err
}

func (h *handle) Detach() {
	h.detach()
	<-h.stopped
}

func (h *handle) Remove(ctx context.Context) error {
	h.Detach()
	if err := h.engine().remove(ctx, h.id); err != nil {
		return err
	}
	h.release()
	return nil
}
