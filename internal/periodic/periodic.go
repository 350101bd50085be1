// Package periodic says when a periodic job next launches.
package periodic

import (
	"time"
	_ "time/tzdata" // so that a zone that one server accepted is known to all

	"github.com/hashicorp/cronexpr"

	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/structs"
)

// Next returns a schedule's first launch after a time, or the zero time if it
// has none. The schedule must be valid.
//
// A launch at a time of day happens once on a day when the clocks change: as
// they jump if it falls in the hour that is skipped, and the first time round if
// it falls in the hour that is repeated. One that happens every hour keeps its rhythm.
func Next(p *structs.Periodic, after time.Time) (next time.Time) {
	zone, err := time.LoadLocation(p.TimeZone)
	if p.Disabled || err != nil {
		return time.Time{}
	}
	for _, cron := range p.Crons {
		if expression, err := cronexpr.Parse(cron); err == nil {
			next = pqueue.Earliest(next, schedule{expression, zone}.next(after))
		}
	}
	return next.UTC()
}

// schedule reads a cron expression against a wall clock, which is written as a
// time in UTC so that it has no jumps of its own.
type schedule struct {
	cron *cronexpr.Expression
	zone *time.Location
}

// next looks through the zone's periods of constant offset in turn.
func (s schedule) next(after time.Time) time.Time {
	for from := after.Truncate(time.Second).Add(time.Second); ; {
		offset := s.offset(from)
		wall := s.firstFrom(from.UTC().Add(offset))
		if wall.IsZero() {
			return wall
		}
		start, end := from.In(s.zone).ZoneBounds()
		at := wall.Add(-offset)
		switch {
		case from.Equal(start) && s.skipped(start):
			return start
		case !end.IsZero() && !at.Before(end):
			from = end
		case !start.IsZero() && at.Before(start.Add(-s.jump(start))) && !s.hourly(wall): // The clock has shown this time before.
			from = at.Add(time.Second)
		default:
			return at
		}
	}
}

// skipped reports whether the clock jumps over a launch at a change of offset.
func (s schedule) skipped(change time.Time) bool {
	resumes := change.UTC().Add(s.offset(change))
	wall := s.firstFrom(resumes.Add(-s.jump(change)))
	return !wall.IsZero() && wall.Before(resumes) && !s.hourly(wall)
}

// jump returns how far the clock goes forward at a change of offset.
func (s schedule) jump(change time.Time) time.Duration {
	return s.offset(change) - s.offset(change.Add(-time.Second))
}

func (s schedule) offset(t time.Time) time.Duration {
	_, seconds := t.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

func (s schedule) firstFrom(wall time.Time) time.Time { return s.cron.Next(wall.Add(-time.Second)) }

// hourly reports whether a launch is repeated at every hour of its day.
func (s schedule) hourly(wall time.Time) bool {
	for hour := range 24 {
		other := wall.Add(time.Duration(hour-wall.Hour()) * time.Hour)
		if !s.firstFrom(other).Equal(other) {
			return false
		}
	}
	return true
}
