// Package engine gives tests a real container engine. Each has its own socket,
// data, cgroup, and network and mount namespaces, so it touches nothing of the
// machine's and can reach no other host.
//
//	func TestMain(m *testing.M) {
//		defer engine.Close()
//		m.Run()
//	}
//
//	func TestWeb(t *testing.T) {
//		e := engine.Shared(t)
//		// Run engine.Busybox at e.Endpoint, and reach its ports with e.Dial.
//	}
//
// An engine belongs to a keeper process, which removes every trace of it when
// the test binary lets go, even by a panic or a timeout.
package engine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
)

// Engine is a running dockerd that holds the [Busybox] image.
type Engine struct {
	Endpoint string         // such as unix:///tmp/x/docker.sock
	Client   *client.Client // for looking behind the back of the code under test

	dir     string
	keeper  *exec.Cmd
	orders  io.WriteCloser
	answers *bufio.Scanner
}

var shared struct {
	once   sync.Once
	engine *Engine
	err    error
}

// Shared returns the engine of this test binary, and starts it if need be. It
// skips the test on a machine that cannot run one.
func Shared(t testing.TB) *Engine {
	t.Helper()
	need(t)
	shared.once.Do(func() { shared.engine, shared.err = start() })
	must.NoError(t, shared.err)
	return shared.engine
}

// Close removes the shared engine, if there is one. Without it the same
// happens a moment after the test binary has ended.
func Close() {
	if shared.engine == nil {
		return
	}
	if err := shared.engine.close(); err != nil {
		panic(err)
	}
}

// Private returns an engine for one test, which may [Engine.Stop] it.
func Private(t testing.TB) *Engine {
	t.Helper()
	need(t)
	e, err := start()
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, e.close()) })
	return e
}

// Stop ends dockerd, and leaves its containers running.
func (e *Engine) Stop(t testing.TB) {
	t.Helper()
	must.NoError(t, e.order(orderStop))
}

// Resume starts dockerd again, and waits until it answers.
func (e *Engine) Resume(t testing.TB) {
	t.Helper()
	must.NoError(t, e.resume())
}

func need(t testing.TB) {
	t.Helper()
	testutil.Need(t, runtime.GOOS == "linux" && os.Geteuid() == 0, "root on Linux, to start a container engine")
	for _, program := range []string{"dockerd", "containerd", "runc", "ip"} {
		_, err := exec.LookPath(program)
		testutil.Need(t, err == nil, program+" (Debian's docker.io and iproute2)")
	}
	_, err := busyboxLayer()
	testutil.Need(t, err == nil, fmt.Sprintf("Debian's busybox-static (%v)", err))
}

func start() (*Engine, error) {
	// Not under TMPDIR, as the paths of the engine's sockets must be short.
	dir, err := os.MkdirTemp("/tmp", "drover-engine-")
	if err != nil {
		return nil, err
	}
	e := &Engine{dir: dir, Endpoint: "unix://" + filepath.Join(dir, socketName)}
	if e.Client, err = client.New(client.WithHost(e.Endpoint)); err == nil {
		err = e.startKeeper()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	if err = e.resume(); err == nil {
		err = e.importBusybox(Busybox)
	}
	if err != nil {
		return nil, errors.Join(err, e.close())
	}
	return e, nil
}

func (e *Engine) startKeeper() (err error) {
	if e.keeper, err = keeperCommand(e.dir); err != nil {
		return err
	}
	if e.orders, err = e.keeper.StdinPipe(); err != nil {
		return err
	}
	answers, err := e.keeper.StdoutPipe()
	if err != nil {
		return err
	}
	e.answers = bufio.NewScanner(answers)
	return e.keeper.Start()
}

func (e *Engine) order(order string) error {
	fmt.Fprintln(e.orders, order) // if this fails, so does the answer
	if !e.answers.Scan() || e.answers.Text() != answerDone {
		return fmt.Errorf("cannot %s the engine: %s", order, e.answers.Text())
	}
	return nil
}

func (e *Engine) resume() error {
	if err := e.order(orderStart); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for tick := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-tick {
		if _, err := e.Client.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true}); err == nil {
			return nil
		}
	}
	log, _ := os.ReadFile(filepath.Join(e.dir, logName))
	return fmt.Errorf("dockerd does not answer:\n%s", log)
}

func (e *Engine) close() error {
	e.Client.Close()
	e.orders.Close()
	e.answers.Scan()
	if err := e.keeper.Wait(); err != nil {
		return fmt.Errorf("cannot remove the engine in %s: %w: %s", e.dir, err, e.answers.Text())
	}
	return nil
}

// What an engine and its keeper agree on.
const (
	socketName = "docker.sock"
	logName    = "dockerd.log"

	orderStart = "start"
	orderStop  = "stop"
	answerDone = "done"
)
