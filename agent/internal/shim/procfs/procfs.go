// Package procfs reads Linux's table of processes.
package procfs

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of CPU time in /proc.
const tick = time.Second / 100

// Process is what is known of a process at one moment.
type Process struct {
	PID, Parent int
	Zombie      bool
	Own, Reaped Times // Reaped is that of the children that it has waited for
}

// Times is CPU time.
type Times struct{ User, System time.Duration }

// List returns the processes that this one can see.
func List() ([]Process, error) {
	entries, err := os.ReadDir("/proc")
	var list []Process
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if pid == 0 {
			continue
		}
		// The fields follow the name, which may hold anything.
		stat := read(pid, "stat")
		fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
		if len(fields) < 15 {
			continue // it has gone
		}
		ticks := func(i int) time.Duration { return time.Duration(number(fields[i])) * tick }
		list = append(list, Process{
			PID: pid, Parent: int(number(fields[1])), Zombie: fields[0] == "Z",
			Own: Times{ticks(11), ticks(12)}, Reaped: Times{ticks(13), ticks(14)},
		})
	}
	return list, err
}

// Memory returns the bytes that a process has resident apart from files, resident
// from files, and in swap.
func Memory(pid int) (own, files, swap uint64) {
	status := read(pid, "status")
	size := func(name string) uint64 { return numberAfter(status, "\n"+name+":") << 10 }
	return size("RssAnon") + size("RssShmem"), size("RssFile"), size("VmSwap")
}

// LockLimit returns a process's soft RLIMIT_LOCKS, or 0 if it has none.
func LockLimit(pid int) uint64 { return numberAfter(read(pid, "limits"), "\nMax file locks") }

// read returns nothing for a process that has gone.
func read(pid int, file string) string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
	return string(data)
}

func numberAfter(text, label string) uint64 {
	_, rest, _ := strings.Cut(text, label)
	for field := range strings.FieldsSeq(rest) {
		return number(field)
	}
	return 0
}

func number(text string) uint64 {
	n, _ := strconv.ParseUint(text, 10, 64)
	return n
}
