package docker

import (
	"path/filepath"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/tasklog"
	"github.com/drover-sched/drover/structs"
)

// The streams, as they index a checkpoint.
const (
	stdout = iota
	stderr
)

var streamNames = [2]structs.LogStream{stdout: structs.Stdout, stderr: structs.Stderr}

// checkpoint ties a place in the engine's log to a place in the task's, for each
// stream. It need not be recent: by as much as the task's log has grown since,
// the entries that follow it have been copied already.
type checkpoint [2]position

type position struct {
	Time   time.Time // of the last entry copied
	Count  int       // of the entries copied that have that time, as the pieces of a long line do
	Peak   time.Time // the greatest Time so far, which differs only if the clock was set back
	InLine bool      // more pieces with that time are to come
	End    int64     // of the task's log, once they were written
}

func checkpointPath(task driver.Task) string { return filepath.Join(task.StateDir, "output.json") }

func (p *position) advance(past entry) {
	if !past.time.Equal(p.Time) {
		p.Time, p.Count = past.time, 0
	}
	if p.Time.After(p.Peak) {
		p.Peak = p.Time
	}
	p.Count++
	p.InLine = past.isUnfinished()
}

// withEnds returns the checkpoint with the present ends of the task's logs.
func (c checkpoint) withEnds(logs driver.Logs) checkpoint {
	for i, stream := range streamNames {
		log := tasklog.Log{Dir: allocdir.Dir{Path: logs.AllocDir}, Task: logs.Task, Stream: stream}
		if end, err := log.End(logs.FileBytes); err == nil {
			c[i].End = end
		}
	}
	return c
}

func (c checkpoint) latest() time.Time {
	if c[stderr].Time.After(c[stdout].Time) {
		return c[stderr].Time
	}
	return c[stdout].Time
}

// resumeFrom is zero, or a time before that of any entry yet to be copied. It has a
// margin, as the streams are stamped apart and so are not filed quite in order.
func (c checkpoint) resumeFrom() time.Time {
	from := c.latest()
	if from.IsZero() || from.After(time.Now()) {
		return time.Time{}
	}
	for _, p := range c {
		if (p.InLine || p.Time.Before(p.Peak)) && p.Time.Before(from) {
			from = p.Time
		}
	}
	return from.Add(-10 * time.Second)
}

// replay picks out the entries that were copied before, as the log is read again.
type replay struct {
	left     checkpoint
	caughtUp [2]bool // after which time is not looked at, as the clock may be set back
}

func newReplay(at checkpoint) *replay { return &replay{left: at} }

func (r *replay) has(e entry) bool {
	left := &r.left[e.stream]
	switch {
	case r.caughtUp[e.stream] || left.Count == 0 || e.time.After(left.Peak):
		r.caughtUp[e.stream] = true
		return false
	case e.time.Equal(left.Time):
		left.Count--
	}
	return true
}
