package remote_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/internal/nodecall"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// door is a server, embedded or over RPC.
type door interface {
	remote.Dialer
	ServeNode(context.Context, structs.NodeAuth, func(context.Context, structs.NodeCall, net.Conn)) error
	Heartbeat(context.Context, structs.NodeAuth) (time.Duration, error)
}

// rig is a server with one allocation on a node whose answers a test writes.
type rig struct {
	*remote.Nodes
	t      *testing.T
	server *server.Server
	door   door // the node's
	node   *nodecall.Node
	alloc  string
}

var n1 = testutil.Auth("n1")

func newServer(t *testing.T, address string) *server.Server {
	s, err := server.New(server.Config{RPCAddr: address, MinHeartbeatTTL: time.Hour})
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, s.Close()) })
	return s
}

func newClient(t *testing.T, s *server.Server) *client.Client {
	c := client.New(client.Config{Servers: []string{s.RPCAddr()}})
	t.Cleanup(func() { must.NoError(t, c.Close()) })
	return c
}

func newRig(t *testing.T, address string) *rig {
	s := newServer(t, address)
	r := &rig{Nodes: remote.New(s), t: t, server: s, door: s, node: nodecall.NewNode(hclog.NewNullLogger())}
	if address != "" {
		r.Nodes, r.door = remote.New(newClient(t, s)), newClient(t, s)
	}
	r.register(n1)
	r.alloc = submit(t, s, testutil.Job("web", 1)).ID
	return r
}

func (r *rig) register(auth structs.NodeAuth) {
	_, err := r.server.RegisterNode(r.t.Context(), auth, testutil.NodeSpec())
	must.NoError(r.t, err)
	_, err = r.server.Heartbeat(r.t.Context(), auth)
	must.NoError(r.t, err)
}

// submit returns a job's one allocation.
func submit(t *testing.T, s *server.Server, job *structs.Job) *structs.Allocation {
	receipt, err := s.SubmitJob(t.Context(), job, structs.SubmitOptions{})
	must.NoError(t, err)
	_, err = s.AwaitEvaluation(t.Context(), receipt.EvalIDs[0])
	must.NoError(t, err)
	allocs, _, err := s.JobAllocations(t.Context(), structs.JobKey{ID: job.ID}, structs.Wait{})
	must.NoError(t, err)
	must.Len(t, 1, allocs)
	return allocs[0]
}

// attach serves the node until ctx ends, and delivers why that ended.
func (r *rig) attach(ctx context.Context, auth structs.NodeAuth, node *nodecall.Node) <-chan error {
	ended, returned := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(returned)
		ended <- r.door.ServeNode(ctx, auth, node.Serve)
	}()
	r.t.Cleanup(func() { <-returned }) // which shows that no call is left running
	return ended
}

func bothWays(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) { test(t, newRig(t, "")) })
	t.Run("over RPC", func(t *testing.T) { test(t, newRig(t, "127.0.0.1:0")) })
}

func (r *rig) serveLogs(content func(context.Context) io.Reader) {
	nodecall.Logs.Handle(r.node, func(ctx context.Context, _ string, _ structs.LogRequest) (io.ReadCloser, error) {
		return io.NopCloser(content(ctx)), nil
	})
}

func (r *rig) openLogs(ctx context.Context) io.ReadCloser {
	logs, err := r.Logs(ctx, r.alloc, structs.LogRequest{})
	must.NoError(r.t, err)
	return logs
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(into []byte) (int, error) { return f(into) }

// endless returns a reader that never ends, and counts what is read of it.
func endless(count *atomic.Int64) io.Reader {
	return readerFunc(func(into []byte) (int, error) {
		count.Add(int64(len(into)))
		return len(into), nil
	})
}

// named returns a node whose metadata gives that name.
func named(name string) *nodecall.Node {
	node := nodecall.NewNode(hclog.NewNullLogger())
	nodecall.Meta.Handle(node, func(context.Context, string, rpc.None) (structs.NodeMeta, error) {
		return structs.NodeMeta{Effective: map[string]string{"name": name}}, nil
	})
	return node
}

func (r *rig) mustReach(nodeID, name string) {
	r.t.Helper()
	meta, err := r.Meta(r.t.Context(), nodeID)
	must.NoError(r.t, err)
	must.Eq(r.t, name, meta.Effective["name"])
}

func TestErrorsKeepTheirKinds(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		ctx := t.Context()
		nodecall.Signal.Handle(r.node, func(_ context.Context, id string, request nodecall.SignalRequest) (rpc.None, error) {
			return rpc.None{}, fmt.Errorf("%s: %w", id, structs.ErrConflict.Withf("%s is dead", request.Task))
		})
		nodecall.Checks.Handle(r.node, func(context.Context, string, rpc.None) ([]structs.CheckResult, error) { panic("oops") })
		r.attach(ctx, n1, r.node)

		_, err := r.Checks(ctx, r.alloc)
		must.ErrorContains(t, err, "panicked: oops")
		err = r.Signal(ctx, r.alloc, "main", "SIGHUP")
		must.ErrorIs(t, err, structs.ErrConflict)
		must.EqError(t, err, r.alloc+": main is dead")
		must.ErrorIs(t, r.Restart(ctx, r.alloc, ""), structs.ErrInvalid)
		must.ErrorIs(t, r.Restart(ctx, "nope", ""), structs.ErrNotFound)
		for call, want := range map[structs.NodeCall]error{
			{Method: "Node.Later", NodeID: n1.ID}:                            structs.ErrInvalid,
			{Method: structs.MethodExec, NodeID: n1.ID}:                      structs.ErrInvalid,
			{Method: structs.MethodSetMeta, NodeID: n1.ID, AllocID: r.alloc}: structs.ErrInvalid,
			{Method: structs.MethodLogs, NodeID: "n2", AllocID: r.alloc}:     structs.ErrNotFound,
			{Method: structs.MethodMeta, NodeID: "n2"}:                       structs.ErrNotFound,
		} {
			_, err := r.door.DialNode(ctx, call)
			must.ErrorIs(t, err, want)
		}
	})
}

func TestAttachments(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		ctx, n2 := t.Context(), testutil.Auth("n2")
		must.ErrorIs(t, <-r.attach(ctx, structs.NodeAuth{ID: n1.ID, Secret: "wrong"}, r.node), structs.ErrDenied)
		must.ErrorIs(t, <-r.attach(ctx, n2, r.node), structs.ErrNotFound)

		r.register(n2)
		older, purged := r.attach(ctx, n1, named("older")), r.attach(ctx, n2, named("other"))
		r.mustReach(n1.ID, "older")
		newer := r.attach(ctx, n1, named("newer"))
		must.ErrorIs(t, <-older, structs.ErrConflict)
		r.mustReach(n1.ID, "newer")
		r.mustReach(n2.ID, "other")

		// The calls for a node that took the ID of a purged one never go to that one.
		_, err := r.server.PurgeNode(ctx, n2.ID)
		must.NoError(t, err)
		r.register(structs.NodeAuth{ID: n2.ID, Secret: "another"})
		failed := make(chan error)
		go func() {
			_, err := r.Meta(ctx, n2.ID)
			failed <- err
		}()
		must.ErrorIs(t, <-purged, structs.ErrDenied)

		must.NoError(t, r.server.Close())
		must.ErrorIs(t, <-newer, structs.ErrUnavailable)
		must.ErrorIs(t, <-failed, structs.ErrUnavailable)
	})
}

func TestACallWaitsAWhileForItsNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "")
		_, err := r.Usage(t.Context(), r.alloc)
		must.ErrorIs(t, err, structs.ErrUnavailable)
		must.ErrorContains(t, err, "(n1) is not connected")

		time.AfterFunc(time.Second, func() { r.attach(t.Context(), n1, named("late")) })
		r.mustReach(n1.ID, "late")
	})
}

func TestAFailedStreamDoesNotPassForAWholeOne(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		endings := make(chan io.Reader, 1)
		r.serveLogs(func(context.Context) io.Reader { return io.MultiReader(strings.NewReader("start"), <-endings) })
		attached, detach := context.WithCancel(t.Context())
		defer detach()
		r.attach(attached, n1, r.node)
		vanish := readerFunc(func([]byte) (int, error) { detach(); return 0, attached.Err() })
		for _, c := range []struct {
			ending io.Reader
			want   error
		}{{strings.NewReader(""), nil}, {iotest.ErrReader(structs.ErrDenied), structs.ErrDenied}, {vanish, structs.ErrUnavailable}} {
			pipe, release := io.Pipe()
			endings <- io.MultiReader(pipe, c.ending)
			logs := r.openLogs(t.Context())
			_, err := io.ReadFull(logs, make([]byte, len("start")))
			must.NoError(t, err)
			must.NoError(t, release.Close())
			_, err = io.ReadAll(logs)
			must.ErrorIs(t, err, c.want)
		}
	})
}

func TestASlowReaderHoldsUpOnlyItself(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		var produced atomic.Int64
		ended := make(chan struct{})
		r.serveLogs(func(ctx context.Context) io.Reader {
			context.AfterFunc(ctx, func() { close(ended) })
			return endless(&produced)
		})
		r.attach(t.Context(), n1, r.node)
		logs := r.openLogs(t.Context())
		for range 200 {
			_, err := r.door.Heartbeat(t.Context(), n1)
			must.NoError(t, err)
			must.ErrorIs(t, r.Restart(t.Context(), r.alloc, ""), structs.ErrInvalid)
		}
		must.Less(t, 1<<20, produced.Load())
		_, err := io.CopyN(io.Discard, logs, 4<<20)
		must.NoError(t, err)
		must.NoError(t, logs.Close())
		<-ended
	})
}

func TestExecCarriesEveryStream(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		nodecall.Exec.Handle(r.node, func(_ context.Context, _, task string, command structs.Command, streams structs.Streams) (int, error) {
			fmt.Fprint(streams.Stderr, task, command, <-streams.Resize)
			_, err := io.Copy(streams.Stdout, streams.Stdin)
			return 3, err
		})
		r.attach(t.Context(), n1, r.node)
		var stdout, stderr bytes.Buffer
		input, sizes := bytes.Repeat([]byte("0123456"), 1<<19), make(chan structs.TerminalSize, 1)
		sizes <- structs.TerminalSize{Width: 80, Height: 24}
		streams := structs.Streams{Stdin: bytes.NewReader(input), Stdout: &stdout, Stderr: &stderr, Resize: sizes}
		code, err := r.Exec(t.Context(), r.alloc, "main", structs.Command{Args: []string{"cat"}, TTY: true}, streams)
		must.NoError(t, err)
		must.Eq(t, 3, code)
		must.True(t, bytes.Equal(input, stdout.Bytes()))
		must.Eq(t, "main{[cat] true} {80 24}", stderr.String())
	})
}

func TestExecIsCancelledThoughItsInputIsNotRead(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		ended := make(chan struct{}, 1)
		nodecall.Exec.Handle(r.node, func(ctx context.Context, _, _ string, _ structs.Command, _ structs.Streams) (int, error) {
			<-ctx.Done()
			ended <- struct{}{}
			return 0, nil
		})
		r.attach(t.Context(), n1, r.node)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		const window = 256 << 10
		oneMore := readerFunc(func(into []byte) (int, error) { cancel(); return len(into), nil })
		stdin := io.MultiReader(io.LimitReader(endless(new(atomic.Int64)), window), oneMore)
		_, err := r.Exec(ctx, r.alloc, "main", structs.Command{}, structs.Streams{Stdin: stdin})
		must.ErrorIs(t, err, context.Canceled)
		<-ended

		broken := errors.New("broken")
		_, err = r.Exec(t.Context(), r.alloc, "main", structs.Command{}, structs.Streams{Stdin: iotest.ErrReader(broken)})
		must.ErrorIs(t, err, broken)
		<-ended
	})
}
