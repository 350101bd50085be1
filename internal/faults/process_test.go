//go:build linux

package faults

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// agent is a server or a node, through all the processes that it is run as.
type agent struct {
	name, folder string
	address      string // of a server's relay
	complain     func(format string, args ...any)
	current      atomic.Pointer[process] // nil while it is down
}

// process is one run of `drover agent`.
type process struct {
	*os.Process
	exited    chan struct{}
	listening chan struct{} // url and rpc are set, or never will be
	url, rpc  string
	doomed    atomic.Bool
}

func (a *agent) String() string { return a.name }

func (a *agent) path(file string) string { return filepath.Join(a.folder, file) }

// start returns once the agent listens, or has exited.
func (a *agent) start() {
	log, err := os.OpenFile(a.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		a.complain("%v", err)
		return
	}
	defer log.Close()
	cmd := exec.Command("drover", "agent", "-config", a.path("agent.hcl"), "-data-dir", a.path("data"))
	cmd.Env = append(os.Environ(), "DOCKER_HOST=unix://"+a.path("missing.sock"), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	banner, stdout := io.Pipe()
	cmd.Stdout, cmd.Stderr = stdout, log
	if err := cmd.Start(); err != nil {
		a.complain("%v", err)
		return
	}
	p := &process{Process: cmd.Process, exited: make(chan struct{}), listening: make(chan struct{})}
	a.current.Store(p)
	go p.readBanner(banner)
	go func() {
		defer close(p.exited)
		defer stdout.Close()
		if _ = cmd.Wait(); !p.doomed.Load() {
			a.complain("%s exited unasked: %v", a, cmd.ProcessState)
		}
	}()
	select {
	case <-p.listening:
	case <-time.After(patience):
		a.complain("%s has not started in %v", a, patience)
	}
}

func (p *process) readBanner(banner io.Reader) {
	listens := sync.OnceFunc(func() { close(p.listening) })
	defer listens()
	for lines := bufio.NewScanner(banner); lines.Scan(); {
		switch name, value, _ := strings.Cut(lines.Text(), "="); strings.TrimSpace(name) {
		case "HTTP":
			p.url = strings.TrimSpace(value)
		case "RPC":
			p.rpc = strings.TrimSpace(value)
		case "Data": // the last line
			listens()
		}
	}
}

var errDown = errors.New("it is down")

// listening returns the process, unless there is none that has said where it listens.
func (a *agent) listening() (*process, error) {
	if p := a.current.Load(); p != nil {
		select {
		case <-p.listening:
			return p, nil
		default:
		}
	}
	return nil, fmt.Errorf("%s: %w", a, errDown)
}

func (a *agent) signal(signal syscall.Signal) {
	if p := a.current.Load(); p != nil {
		_ = p.Signal(signal) // An exit is reported where it is waited for.
	}
}

// end returns once the signal has made the process exit.
func (a *agent) end(signal syscall.Signal) {
	p := a.current.Load()
	if p == nil {
		return
	}
	defer a.current.Store(nil)
	p.doomed.Store(true)
	a.signal(signal)
	select {
	case <-p.exited:
	case <-time.After(patience):
		a.complain("%s has not exited %v after being %v; its log has its stacks", a, patience, signal)
		a.signal(syscall.SIGQUIT)
		<-p.exited
	}
}

// owns reports whether the agent's process has a file open, by the name that /proc gives it.
func (a *agent) owns(file string) bool {
	p := a.current.Load()
	if p == nil {
		return false
	}
	folder := fmt.Sprintf("/proc/%d/fd/", p.Pid)
	descriptors, _ := os.ReadDir(folder) // It may have just been killed.
	for _, fd := range descriptors {
		if name, _ := os.Readlink(folder + fd.Name()); name == file {
			return true
		}
	}
	return false
}
