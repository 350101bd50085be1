package bench

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

func (s *server) process() *process.Process { return &process.Process{Pid: int32(s.pid)} }

// peakMemory is the most that has been resident since the server started.
func (s *server) peakMemory(name string) Figure {
	bytes, err := peakResidentBytes(s.pid)
	return mebibytes(name, bytes).unless(err)
}

// memory is what is resident now.
func (s *server) memory() Figure {
	info, err := s.process().MemoryInfo()
	if err != nil {
		info = &process.MemoryInfoStat{}
	}
	return mebibytes("memory", info.RSS).unless(err)
}

// cpuClock returns a function that gives the CPU time which the server has used since this call.
func (s *server) cpuClock() func() (time.Duration, error) {
	before, failed := s.process().Times()
	return func() (time.Duration, error) {
		now, err := s.process().Times()
		if err := errors.Join(failed, err); err != nil {
			return 0, err
		}
		return time.Duration((now.User + now.System - before.User - before.System) * float64(time.Second)), nil
	}
}

// disk is the size of the server's files.
func (s *server) disk() Figure {
	var bytes uint64
	err := filepath.WalkDir(filepath.Join(s.folder, dataFolder), func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if errors.Is(err, fs.ErrNotExist) { // The server removes old logs and snapshots meanwhile.
			return nil
		}
		if err == nil && info.Mode().IsRegular() {
			bytes += uint64(info.Size())
		}
		return err
	})
	return mebibytes("disk", bytes).unless(err)
}

// snapshots counts those that the server keeps or is writing. Without one, a
// run says nothing of what they cost.
func (s *server) snapshots() Figure {
	found, err := fs.Glob(os.DirFS(s.folder), dataFolder+"/server/snapshots/*")
	return number("snapshots on disk", "", float64(len(found))).unless(err)
}

// footprint is what the server has taken so far, with CPU time by a [server.cpuClock].
func (s *server) footprint(cpu func() (time.Duration, error)) []Figure {
	used, err := cpu()
	return []Figure{seconds("CPU time", used).unless(err), s.peakMemory("peak memory"), s.memory(), s.disk()}
}
