//go:build linux || darwin

package shim

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// launcher starts processes where the task runs. It owns one thread, which has
// entered the task's namespaces and root, and passes them on to whatever it forks.
// The shim's other threads stay outside.
type launcher struct {
	spec  Spec
	work  chan func()
	place *place
}

func newLauncher(spec Spec) (*launcher, error) {
	l := &launcher{spec: spec, work: make(chan func())}
	go func() {
		// Never unlocked. It is not the main thread, which init has to itself.
		runtime.LockOSThread()
		for job := range l.work {
			job()
		}
	}()
	var err error
	l.do(func() { l.place, err = enterPlace(spec) })
	return l, err
}

// do calls a function on the launcher's thread.
func (l *launcher) do(job func()) {
	done := make(chan struct{})
	l.work <- func() {
		defer close(done)
		job()
	}
	<-done
}

// lend gives pipes or a terminal to the task's user, who could not otherwise open
// them again as /dev/stdout. The task can do without that.
func (l *launcher) lend(files []*os.File) {
	if user := l.spec.User; user != nil {
		for _, file := range files {
			_ = file.Chown(int(user.UID), int(user.GID))
		}
	}
}

func (l *launcher) start(args []string, files []*os.File, terminal bool) (pid int, err error) {
	if len(args) == 0 {
		return 0, errors.New("no command was given")
	}
	l.do(func() {
		var path string
		if path, err = findBinary(args[0], l.spec); err != nil {
			return
		}
		if pid, err = l.fork(path, args, files, terminal); errors.Is(err, syscall.ENOENT) && !errors.Is(err, errWorkDir) {
			err = fmt.Errorf("%w (the binary exists, so its interpreter or loader is missing)", err)
		}
	})
	return pid, err
}

// rehearse forks as for a task. Only the last step may fail, for want of a program.
func (l *launcher) rehearse() (err error) {
	l.do(func() { _, err = l.fork("", []string{""}, nil, false) })
	if errors.Is(err, syscall.ENOENT) {
		return nil
	}
	return err
}

var errWorkDir = errors.New("work_dir")

func (l *launcher) fork(path string, args []string, files []*os.File, terminal bool) (int, error) {
	dir, err := l.workDir()
	if err != nil {
		return 0, fmt.Errorf("%w: %w", errWorkDir, err)
	}
	attributes := &syscall.ProcAttr{
		Dir: dir, Env: l.spec.Env, Files: descriptors[uintptr](files),
		Sys: &syscall.SysProcAttr{Setsid: true, Setctty: terminal},
	}
	if user := l.spec.User; user != nil {
		attributes.Sys.Credential = &syscall.Credential{Uid: user.UID, Gid: user.GID, Groups: user.Groups}
	}
	var pid int
	err = l.place.through(attributes.Sys, func() (err error) {
		if pid, err = syscall.ForkExec(path, args, attributes); err != nil {
			return &os.PathError{Op: "starting", Path: path, Err: err}
		}
		return nil
	})
	return pid, err
}

// workDir looks first, as starting a process would blame a missing folder on the binary.
func (l *launcher) workDir() (string, error) {
	dir := l.spec.WorkDir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(l.spec.TaskDir, dir)
	}
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is not a directory", dir)
	}
	return dir, err
}
