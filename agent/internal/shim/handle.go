//go:build linux || darwin

package shim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/backoff"
)

const (
	retryInterval = 10 * time.Millisecond
	callTimeout   = 10 * time.Second
)

// Handle is an agent's hold on a run. It is a [driver.Handle] and a [driver.Execer].
type Handle struct {
	dir     string
	note    func(string)
	noted   []string              // the latest that note was given
	hello   atomic.Pointer[reply] // the shim's first answer
	done    chan struct{}
	exit    driver.Exit
	detach  context.CancelFunc
	stopped chan struct{} // closed once nothing more will be noted
}

// Attach finds a run, as [driver.Driver] describes.
func Attach(ctx context.Context, task driver.Task) (*Handle, error) {
	h := &Handle{dir: task.StateDir, note: task.Note, done: make(chan struct{}), stopped: make(chan struct{})}
	watch, err := h.find(ctx)
	if errors.Is(err, driver.ErrNotStarted) {
		discard(h.dir)
		return nil, err
	} else if err != nil {
		return nil, driver.Transient(err) // the task may well be running
	}
	life, detach := context.WithCancel(context.Background())
	h.detach = detach
	go h.follow(life, watch)
	return h, nil
}

// find returns a connection that watches a living shim. If the shim has ended, it
// settles the run and returns nil.
func (h *Handle) find(ctx context.Context) (*conn, error) {
	for {
		left, err := finalRecord(h.dir)
		switch {
		case err == nil:
			return nil, h.inherit(left)
		case errors.Is(err, errDamaged):
			h.settle(reply{Exit: &driver.Exit{Lost: err.Error()}})
			return nil, nil
		case !errors.Is(err, errShimLives):
			return nil, err
		}
		c, hello, _, err := h.ask(ctx, request{Op: opWatch})
		if err == nil {
			h.hello.Store(&hello)
			return &c, nil
		}
		// A shim that hangs up is dying, and its lock is about to be free.
		if !isHangUp(err) || !backoff.Sleep(ctx, retryInterval) {
			return nil, fmt.Errorf("reaching the task's supervisor: %w", errors.Join(err, ctx.Err()))
		}
	}
}

// inherit settles the run from the record of a shim that has ended.
func (h *Handle) inherit(left record) error {
	err := left.sweep()
	switch {
	case !left.Begun && err == nil:
		return driver.ErrNotStarted
	case left.Exit != nil:
		h.settle(reply{Exit: left.Exit, Notes: left.Notes})
		return nil // a cgroup that remains is for Remove to report
	case err == nil:
		h.settle(reply{Exit: &driver.Exit{Lost: "the task's supervisor was killed, or the machine restarted"}})
	}
	return err
}

// settle passes a reply on, and reports whether it was the last.
func (h *Handle) settle(r reply) bool {
	for _, text := range r.Notes {
		if !slices.Contains(h.noted, text) {
			h.noted = withLatest(h.noted, text)
			h.note(text)
		}
	}
	if r.Exit != nil {
		h.exit = *r.Exit
		close(h.done)
	}
	return r.Exit != nil
}

// follow waits for the end of the run, or for Detach.
func (h *Handle) follow(ctx context.Context, watch *conn) {
	defer close(h.stopped)
	for watch != nil && !h.listen(ctx, *watch) && ctx.Err() == nil {
		var err error
		for watch, err = h.find(ctx); err != nil; watch, err = h.find(ctx) {
			if errors.Is(err, driver.ErrNotStarted) {
				h.settle(reply{Exit: &driver.Exit{Lost: "the record of the task's run was deleted"}})
				return
			}
			if !backoff.Sleep(ctx, time.Second) {
				return
			}
		}
	}
}

// listen reports whether it heard the exit before the connection ended.
func (h *Handle) listen(ctx context.Context, watch conn) bool {
	defer watch.Close()
	defer context.AfterFunc(ctx, func() { watch.Close() })()
	for {
		r, _, err := watch.hear()
		if err != nil || h.settle(r) {
			return err == nil
		}
	}
}

// ask sends a request on a new connection, and waits for the first reply.
func (h *Handle) ask(ctx context.Context, r request) (conn, reply, []*os.File, error) {
	c, err := dial(h.dir)
	if err != nil {
		return conn{}, reply{}, nil, err
	}
	stop := context.AfterFunc(ctx, func() { c.Close() })
	r.Version = version
	var answer reply
	var files []*os.File
	if err = c.send(r); err == nil {
		answer, files, err = c.hear()
	}
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		closeAll(append(files, c.File))
		return conn{}, reply{}, nil, err
	}
	return c, answer, files, nil
}

func isHangUp(err error) bool {
	for _, sign := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, syscall.ENOTCONN} {
		if errors.Is(err, sign) {
			return true
		}
	}
	return false
}
