package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Door starts processes inside a group, so that not one of their instructions
// runs unlimited, while the starter stays outside. It holds its files open, and so
// works from a thread that can no longer see them.
type Door struct {
	v2      *os.File
	in, out []*os.File // v1: the lists of threads of the group, and of its parent
}

// Open returns the door of a group that has been created.
func (g Group) Open() (*Door, error) {
	door := &Door{}
	if g.V2 != "" {
		var err error
		door.v2, err = os.Open(g.V2)
		return door, err
	}
	for _, dir := range g.dirs() {
		in, inErr := os.OpenFile(filepath.Join(dir, "tasks"), os.O_WRONLY, 0)
		out, outErr := os.OpenFile(filepath.Join(filepath.Dir(dir), "tasks"), os.O_WRONLY, 0)
		door.in, door.out = append(door.in, in), append(door.out, out)
		if err := errors.Join(inErr, outErr); err != nil {
			door.Close()
			return nil, err
		}
	}
	return door, nil
}

// Through calls start, which must fork with the attributes. The calling goroutine
// must be locked to a thread other than the main one, which on v1 steps into the
// group for as long as that takes.
func (d *Door) Through(attributes *syscall.SysProcAttr, start func() error) error {
	if d.v2 != nil {
		attributes.UseCgroupFD, attributes.CgroupFD = true, int(d.v2.Fd())
		return start()
	}
	// A thread that fails to leave does no harm: its memory counts as the main thread's.
	defer func() { _ = moveThread(d.out) }()
	if err := moveThread(d.in); err != nil {
		return fmt.Errorf("joining the cgroup: %w", err)
	}
	return start()
}

func moveThread(lists []*os.File) error {
	var failures []error
	for _, list := range lists {
		_, err := list.WriteString("0")
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// Close releases the door's files.
func (d *Door) Close() {
	d.v2.Close()
	for i := range d.in {
		d.in[i].Close()
		d.out[i].Close()
	}
}
