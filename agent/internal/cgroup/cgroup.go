// Package cgroup limits and measures tasks with Linux's control groups, of
// either version.
package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/drover-sched/drover/agent/driver"
)

// removeTimeout bounds the wait for killed processes to leave a group.
const removeTimeout = 10 * time.Second

// Group is the place of one run's control group. It is plain data, and outlives
// the agent that chose it. Exactly one field is set.
type Group struct {
	V1 map[string]string `json:",omitempty"` // a folder for each controller
	V2 string            `json:",omitempty"`
}

func (g Group) dirs() []string {
	if g.V2 != "" {
		return []string{g.V2}
	}
	return slices.Compact(slices.Sorted(maps.Values(g.V1))) // controllers may share a folder
}

// Create makes the group. After an error it must still be removed.
func (g Group) Create(limits driver.Limits) error {
	for _, dir := range g.dirs() {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return fmt.Errorf("creating a cgroup: %w", err)
		}
	}
	if g.V2 != "" {
		return apply(v2Settings(g.V2, limits))
	}
	settings, err := v1Settings(g.V1, limits)
	if err != nil {
		return err
	}
	return apply(settings)
}

// Usage measures the group's processes, past and present.
func (g Group) Usage() (driver.Usage, error) {
	if g.V2 != "" {
		return v2Usage(g.V2)
	}
	return v1Usage(g.V1)
}

// RanOutOfMemory reports whether the kernel has killed a member for want of memory.
func (g Group) RanOutOfMemory() bool {
	dir, file := g.V2, "memory.events"
	if dir == "" {
		dir, file = g.V1["memory"], "memory.oom_control"
	}
	counts, _ := readCounters(dir, file) // with no evidence, the answer is no
	return counts["oom_kill"] > 0
}

// Remove kills the group's processes and deletes it. One that is gone is no error.
func (g Group) Remove() error {
	var failures []error
	for _, dir := range g.dirs() {
		failures = append(failures, removeDir(dir))
	}
	return errors.Join(failures...)
}

func removeDir(dir string) error {
	deadline := time.Now().Add(removeTimeout)
	for {
		err := os.Remove(dir)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if !errors.Is(err, syscall.EBUSY) || time.Now().After(deadline) {
			return fmt.Errorf("removing a cgroup: %w", err)
		}
		killMembers(dir)
		time.Sleep(5 * time.Millisecond)
	}
}

// killMembers takes hold of each process before it checks that it is a member,
// so that a reused ID cannot lead it to a stranger.
func killMembers(dir string) {
	var held []*os.Process
	for _, pid := range members(dir) {
		if process, err := os.FindProcess(pid); err == nil {
			held = append(held, process)
		}
	}
	still := members(dir)
	for _, process := range held {
		if _, found := slices.BinarySearch(still, process.Pid); found {
			_ = process.Kill() // a survivor keeps the group busy, which is reported
		}
		_ = process.Release()
	}
}

// members lists the processes in a folder, in order, other than this one.
func members(dir string) []int {
	data, _ := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
	var pids []int
	for field := range strings.FieldsSeq(string(data)) {
		if pid, _ := strconv.Atoi(field); pid > 0 && pid != os.Getpid() {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}
