//go:build linux || darwin

package shim

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/drover-sched/drover/agent/driver"
)

// Any program that imports the agent can serve as a shim, with no help from its main.
func init() {
	if len(os.Args) > 0 && os.Args[0] == shimName {
		syscall.Exit(supervise()) // not os.Exit, whose hooks are the embedder's
	}
}

// supervisor is the state of a shim.
type supervisor struct {
	order
	recordFile *os.File
	record     record
	launcher   *launcher
	family     *family
	output     output
	first      *child

	notes   *notebook
	over    chan struct{} // closed once record is final
	serving sync.RWMutex  // read-locked by each request, so that none is cut short
}

func supervise() int {
	for _, fd := range []int{parentFD, recordFD, listenerFD} {
		syscall.CloseOnExec(fd)
	}
	// These are meant for the task or the agent. They are caught rather than
	// ignored, as the task would inherit the ignoring.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	s := &supervisor{
		recordFile: os.NewFile(recordFD, recordName),
		family:     newFamily(),
		notes:      newNotebook(),
		over:       make(chan struct{}),
	}
	parent := conn{pollable(parentFD)}
	if _, err := parent.receive(&s.order); err != nil {
		return 1 // the agent has died, and nothing has begun
	}
	err := s.begin()
	if err != nil {
		s.abandon()
	}
	_ = parent.send(outcome(err)) // if it has died since, the next one will ask
	if err != nil {
		return 1
	}
	if s.Ephemeral {
		go func() {
			<-parent.hungUp()
			_ = s.family.signal(s.first, syscall.SIGKILL, wholeGroup) // there is nobody to tell
		}()
	}
	go s.serve(pollable(listenerFD))
	s.finish(s.await())
	parent.Close()
	return 0
}

func (s *supervisor) begin() error {
	if err := checkVersion(s.Version); err != nil {
		return err
	}
	trace, err := takeCharge()
	if err != nil {
		return err
	}
	s.record = record{Version: version, Begun: true, Trace: trace, Cgroup: s.Spec.Cgroup}
	if err := s.save(); err != nil {
		return fmt.Errorf("recording the task's start: %w", err)
	}
	if s.Spec.Cgroup != nil {
		if err := s.Spec.Cgroup.Create(s.Limits); err != nil {
			return err
		}
	}
	if s.launcher, err = newLauncher(s.Spec); err != nil {
		return err
	}
	if s.Spec.Rehearsal {
		return s.launcher.rehearse()
	}
	return s.startTask()
}

func (s *supervisor) startTask() error {
	files, err := s.output.open(s.Logs, s.notes.add)
	if err != nil {
		return err
	}
	defer closeAll(files)
	s.launcher.lend(files[1:])
	s.first, err = s.family.add(func() (int, error) { return s.launcher.start(s.Spec.Args, files, false) })
	if err != nil {
		return err
	}
	if s.record.Trace.follow(s.first.pid) {
		_ = s.record.save(s.recordFile, false) // it matters only if the shim is killed
	}
	return nil
}

// abandon records that the task could not be started.
func (s *supervisor) abandon() {
	s.record.Version, s.record.Begun = version, false
	_ = s.record.sweep() // the agent tries again, and reports it
	_ = s.save()         // at worst, the run counts as lost
}

func (s *supervisor) save() error { return s.record.save(s.recordFile, !s.Ephemeral) }

// await returns when nothing is left of the task.
func (s *supervisor) await() driver.Exit {
	var exit driver.Exit
	if s.first != nil {
		exit = s.family.outlive(s.first)
	}
	s.output.close()
	if group := s.Spec.Cgroup; group != nil {
		exit.OutOfMemory = exit.Code != 0 && group.RanOutOfMemory()
		_ = group.Remove() // the agent tries again, and reports it
	}
	return exit
}

// finish records the exit and tells it. If the disk will not take it, the shim
// stays to tell each agent, until it does or the agent has deleted the record.
func (s *supervisor) finish(exit driver.Exit) {
	s.record.Exit = &exit
	s.record.Notes, _ = s.notes.read()
	err := s.save()
	close(s.over)
	for ; err != nil && !isDeleted(s.recordFile); err = s.save() {
		time.Sleep(time.Second)
	}
	s.serving.Lock()
}

func isDeleted(file *os.File) bool {
	var stat syscall.Stat_t
	return syscall.Fstat(int(file.Fd()), &stat) != nil || stat.Nlink == 0
}
