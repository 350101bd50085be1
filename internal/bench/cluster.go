package bench

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/structs"
)

const nodeConnections = 4

// cluster is a server with its simulated nodes and users.
type cluster struct {
	*trial
	ctx  context.Context // ends at the first failure in the background
	fail context.CancelCauseFunc

	folder string
	server *server
	peers  peers // if it has any; it is among them
	user   *client.Client
	links  [nodeConnections]*client.Client // shared by the nodes
	http   *http.Client
	nodes  []node

	healthy    atomic.Int64 // reports of health that the server has acknowledged
	background sync.WaitGroup
}

func startCluster(ctx context.Context, t *trial) (*cluster, error) {
	folder, err := makeFolder(t.Parent, t.settings)
	if err != nil {
		return nil, err
	}
	// A transport of its own uses no proxy.
	c := &cluster{trial: t, folder: folder, http: &http.Client{Transport: &http.Transport{DisableCompression: true}}}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	start := c.startServer
	if t.withPeers {
		start = c.startPeers
	}
	if _, err := c.step("starting the server", 1, start); err != nil {
		return nil, errors.Join(c.explain(err), c.close())
	}
	return c, nil
}

func (c *cluster) startServer(done *atomic.Int64) error {
	started, err := startServer(c.ctx, c.trial, c.folder, c.fail)
	if err != nil {
		return err
	}
	c.connect(started)
	done.Add(1)
	return nil
}

func (c *cluster) connect(to *server) {
	c.server, c.user = to, client.New(client.Config{Servers: []string{to.rpc}})
	for i := range c.links {
		c.links[i] = client.New(client.Config{Servers: []string{to.rpc}})
	}
}

func (c *cluster) killServer() {
	if c.server == nil {
		return
	}
	c.server.kill()
	for _, conn := range append(c.links[:], c.user) {
		_ = conn.Close() // Its other end is gone.
	}
	c.http.CloseIdleConnections()
	c.server = nil
}

func (c *cluster) close() error {
	c.fail(nil)
	c.background.Wait()
	c.killServer()
	for _, s := range c.peers {
		s.kill()
	}
	return os.RemoveAll(c.folder)
}

// explain replaces an error with the failure that led to it, if there was one.
func (c *cluster) explain(err error) error {
	if errors.Is(err, structs.ErrUnavailable) { // The server's exit, which says more, may be about to be noticed.
		_ = sleep(c.ctx, time.Second)
	}
	if err != nil && c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	return err
}

// spawn runs work until the cluster closes, or ends the trial with its error.
func (c *cluster) spawn(work func() error) {
	c.background.Go(func() {
		if err := work(); err != nil {
			c.fail(c.explain(err))
		}
	})
}

// inParallel does the items from 0 to count in order, so many at a time, until one fails.
func (c *cluster) inParallel(count, workers int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(c.ctx)
	var next atomic.Int64
	for range min(workers, count) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				if err := do(ctx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// pollGap is the most that waiting by [cluster.until] adds to a figure.
const pollGap = 2 * time.Millisecond

func (c *cluster) until(reached func() (bool, error)) error {
	for {
		if ok, err := reached(); ok || err != nil {
			return err
		}
		if err := sleep(c.ctx, pollGap); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
