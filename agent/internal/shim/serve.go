//go:build linux || darwin

package shim

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/creack/pty"

	"github.com/drover-sched/drover/structs"
)

var errEnded = errors.New("the task has ended")

func (s *supervisor) serve(listener *os.File) {
	for {
		c, err := accept(listener)
		if err != nil {
			time.Sleep(retryInterval) // as when descriptors have run out
			continue
		}
		go s.answer(c)
	}
}

func (s *supervisor) answer(c conn) {
	defer c.Close()
	var r request
	if _, err := c.receive(&r); err != nil {
		return
	}
	s.serving.RLock()
	defer s.serving.RUnlock()
	last, err := s.dispatch(c, r)
	if err != nil {
		last = outcome(err)
	}
	_ = c.send(last) // the agent may be gone, and the next one will ask again
}

// dispatch carries out a request, and returns the last reply to it.
func (s *supervisor) dispatch(c conn, r request) (reply, error) {
	if err := checkVersion(r.Version); err != nil {
		return reply{}, err
	}
	switch r.Op {
	case opWatch:
		return s.watch(c)
	case opSignal:
		return reply{}, s.family.signal(s.first, syscall.Signal(r.Signal), r.Group)
	case opExec:
		return s.exec(c, r)
	default:
		return reply{}, fmt.Errorf("the task's supervisor is too old to %s; restart the task", r.Op)
	}
}

func (s *supervisor) watch(c conn) (reply, error) {
	gone := c.hungUp()
	err := c.send(reply{PID: os.Getpid(), Cgroup: s.Spec.Cgroup})
	for err == nil {
		notes, added := s.notes.read()
		if len(notes) > 0 {
			err = c.send(reply{Notes: notes})
		}
		select {
		case <-added:
		case <-s.over:
			return reply{Exit: s.record.Exit, Notes: s.record.Notes}, nil
		case <-gone:
			return reply{}, nil
		}
	}
	return reply{}, err
}

func (s *supervisor) exec(c conn, r request) (reply, error) {
	theirs, ours, err := s.commandFiles(r)
	if err != nil {
		return reply{}, err
	}
	s.launcher.lend(theirs)
	command, err := s.family.add(func() (int, error) { return s.launcher.start(r.Args, theirs, r.TTY) })
	closeAll(theirs)
	if err == nil {
		_ = c.send(reply{}, ours...) // if the agent is gone, that shows below
	}
	closeAll(ours)
	if err != nil {
		return reply{}, err
	}
	select {
	case <-command.ended:
	case <-s.over:
	case <-c.hungUp():
		return reply{}, s.family.signal(command, syscall.SIGKILL, wholeGroup)
	}
	select {
	case <-command.ended:
		return reply{Exit: &command.exit}, nil
	default:
		return reply{}, errEnded
	}
}

// commandFiles returns the three standard files of a command, and their other
// ends: as many pipes, or one terminal.
func (s *supervisor) commandFiles(r request) (theirs, ours []*os.File, err error) {
	if r.TTY {
		var master, slave *os.File
		// A terminal must come from the task's own /dev to have a name there.
		s.launcher.do(func() { master, slave, err = pty.Open() })
		if err != nil {
			return nil, nil, fmt.Errorf("opening a terminal: %w", err)
		}
		resize(master, r.Size)
		return []*os.File{slave, slave, slave}, []*os.File{master}, nil
	}
	for stream := range 3 {
		near, far, err := os.Pipe()
		if err != nil {
			closeAll(append(theirs, ours...))
			return nil, nil, err
		}
		if stream == syscall.Stdin {
			near, far = far, near
		}
		theirs, ours = append(theirs, far), append(ours, near)
	}
	return theirs, ours, nil
}

func resize(terminal *os.File, size structs.TerminalSize) {
	if size.Width > 0 && size.Height > 0 {
		// This fails only once the command has let go of the terminal.
		_ = pty.Setsize(terminal, &pty.Winsize{Cols: uint16(size.Width), Rows: uint16(size.Height)})
	}
}
