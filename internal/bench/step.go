package bench

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	progressGap = 200 * time.Millisecond
	// patience is how long a step may get no further before the workload fails.
	patience = 10 * time.Minute
)

// Progress is how far one step of a workload has come.
type Progress struct {
	Workload, Step string
	Done, Total    int
}

// step times work, which counts what it has done up to the total.
func (c *cluster) step(name string, total int, work func(done *atomic.Int64) error) (time.Duration, error) {
	var done atomic.Int64
	show := func() int {
		count := min(int(done.Load()), total)
		c.Progress(Progress{c.result.Workload, name, count, total})
		return count
	}
	show()
	ended := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		if !follow(show, ended) {
			c.fail(fmt.Errorf("%s: stuck at %d of %d for %v", name, done.Load(), total, patience))
		}
	})
	start := time.Now()
	err := work(&done)
	took := time.Since(start)
	close(ended)
	showing.Wait()
	show()
	return took, err
}

// follow shows a count until its step has ended, or returns false once it is stuck.
func follow(show func() int, ended <-chan struct{}) bool {
	for last, moved := 0, time.Now(); time.Since(moved) < patience; {
		select {
		case <-ended:
			return true
		case <-time.After(progressGap):
		}
		if count := show(); count != last {
			last, moved = count, time.Now()
		}
	}
	return false
}
