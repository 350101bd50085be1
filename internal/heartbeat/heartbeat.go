// Package heartbeat decides when a silent node is taken to be down. It keeps
// nothing durable: a new leader gives every node a whole period afresh.
package heartbeat

import (
	"cmp"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/pqueue"
)

// Config tunes a Tracker. A zero field means its default.
type Config struct {
	MinTTL       time.Duration // 10 seconds
	Grace        time.Duration // allowed on top of the TTL; 10 seconds
	MaxPerSecond float64       // the TTL grows to keep a cluster's heartbeats near this; 1,000
}

// Interval returns how often a node with a TTL sends its heartbeat. The rest of
// the TTL, and the grace, are for trying again.
func Interval(ttl time.Duration) time.Duration { return ttl * 4 / 5 }

// Tracker holds a deadline for each node.
type Tracker struct {
	config    Config
	deadlines pqueue.Timers[string]
	excused   time.Duration // how much later than they say the deadlines are
	stats     Stats
}

// Stats counts what a tracker has seen.
type Stats struct{ Heard, Missed int }

// Stats returns the counts so far.
func (t *Tracker) Stats() Stats { return t.stats }

// New returns a tracker of no nodes.
func New(config Config) *Tracker {
	config.MinTTL = cmp.Or(config.MinTTL, 10*time.Second)
	config.Grace = cmp.Or(config.Grace, 10*time.Second)
	config.MaxPerSecond = cmp.Or(config.MaxPerSecond, 1000)
	return &Tracker{config: config, deadlines: pqueue.NewTimers(cmp.Compare[string])}
}

// Heard notes a sign of life, and returns how soon the next is due.
func (t *Tracker) Heard(now time.Time, nodeID string) (ttl time.Duration) {
	t.stats.Heard++
	ttl = t.ttl(t.deadlines.Len())
	t.deadlines.Set(nodeID, now.Add(ttl+t.config.Grace-t.excused))
	return ttl
}

// Resume starts to track nodes that an earlier leader gave their TTLs.
func (t *Tracker) Resume(now time.Time, nodeIDs []string) {
	deadline := now.Add(t.ttl(len(nodeIDs)) + t.config.Grace - t.excused)
	for _, id := range nodeIDs {
		t.deadlines.Set(id, deadline)
	}
}

func (t *Tracker) ttl(nodes int) time.Duration {
	return max(t.config.MinTTL, time.Duration(float64(nodes)/t.config.MaxPerSecond*float64(time.Second)))
}

// Grace returns how late a heartbeat may be.
func (t *Tracker) Grace() time.Duration { return t.config.Grace }

// Excuse puts every deadline off, for a time in which no node could have been heard.
// It allows as long again, up to a TTL, as those that tried have since been backing off.
func (t *Tracker) Excuse(stall time.Duration) {
	t.excused += stall + min(stall, t.ttl(t.deadlines.Len()))
}

// Forget stops tracking a node.
func (t *Tracker) Forget(nodeID string) { t.deadlines.Remove(nodeID) }

// NextTick returns the first deadline, or the zero time if there is none.
func (t *Tracker) NextTick() time.Time {
	if t.deadlines.Len() == 0 {
		return time.Time{}
	}
	return t.deadlines.Next().Add(t.excused)
}

// Tick returns, and forgets, the nodes whose deadlines have passed.
func (t *Tracker) Tick(now time.Time) (silent []string) {
	silent = slices.Collect(t.deadlines.Due(now.Add(-t.excused)))
	t.stats.Missed += len(silent)
	return silent
}
