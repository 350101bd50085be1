package rawexec

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/drover-sched/drover/agent/internal/driver"
)

// drainTimeout bounds the wait for output once a task has ended. Only a process
// that has left the task's group can hold its pipes open that long.
const drainTimeout = 2 * time.Second

// process is one run of a task: a process and all that it starts.
type process struct {
	interrupt syscall.Signal
	done      chan struct{}
	exit      driver.Exit

	mu    sync.Mutex
	group *group // nil once released, as its number may be given to another
}

func startProcess(cmd *exec.Cmd, interrupt syscall.Signal, stdout, stderr io.Writer) (driver.Handle, error) {
	p := &process{interrupt: interrupt, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		var output relay
		defer output.drain()
		err := p.start(cmd, &output, stdout, stderr)
		started <- err
		if err == nil {
			p.wait(cmd)
		}
	}()
	if err := <-started; err != nil {
		<-p.done
		return nil, err
	}
	return p, nil
}

func (p *process) start(cmd *exec.Cmd, output *relay, stdout, stderr io.Writer) error {
	outPipe, err := output.pipeTo(stdout)
	if err != nil {
		return err
	}
	defer outPipe.Close()
	errPipe, err := output.pipeTo(stderr)
	if err != nil {
		return err
	}
	defer errPipe.Close()

	cmd.Stdout, cmd.Stderr = outPipe, errPipe
	if err := cmd.Start(); err != nil {
		if errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("%w (the binary exists, so its interpreter or loader is missing)", err)
		}
		return err
	}
	if p.group, err = newGroup(cmd.Process.Pid); err != nil {
		return errors.Join(fmt.Errorf("tracking the task's processes: %w", err), cmd.Process.Kill(), cmd.Wait())
	}
	return nil
}

// wait records how the first process ends, and kills what it leaves behind.
func (p *process) wait(cmd *exec.Cmd) {
	_ = cmd.Wait() // the state tells more than the error
	p.exit = exitOf(cmd.ProcessState)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.group.release()
	p.group = nil
}

func exitOf(state *os.ProcessState) driver.Exit {
	if state == nil {
		return driver.Exit{Code: -1}
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return driver.Exit{Code: 128 + int(status.Signal()), Signal: int(status.Signal())}
	}
	return driver.Exit{Code: state.ExitCode()}
}

func (p *process) Done() <-chan struct{} { return p.done }
func (p *process) Exit() driver.Exit     { return p.exit }
func (p *process) Interrupt() error      { return p.signal(p.interrupt) }
func (p *process) Kill() error           { return p.signal(syscall.SIGKILL) }

func (p *process) signal(signal syscall.Signal) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group == nil {
		return nil
	}
	return p.group.signal(signal)
}

// relay copies a process's output. [exec.Cmd] could, but would not say that the
// process has exited while one of its children held a pipe open.
type relay struct {
	pipes   []*os.File
	copying sync.WaitGroup
}

// pipeTo returns a file whose contents go to w.
func (r *relay) pipeTo(w io.Writer) (*os.File, error) {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r.pipes = append(r.pipes, readEnd)
	r.copying.Go(func() {
		defer readEnd.Close()
		_, _ = io.Copy(w, readEnd) // the writer reports its own faults
	})
	return writeEnd, nil
}

func (r *relay) drain() {
	giveUp := time.AfterFunc(drainTimeout, func() {
		for _, pipe := range r.pipes {
			pipe.Close()
		}
	})
	defer giveUp.Stop()
	r.copying.Wait()
}
