package heartbeat_test

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/heartbeat"
)

func second(n int64) time.Time { return time.Unix(n, 0) }

func TestANodeIsSilentAfterItsTTLAndGrace(t *testing.T) {
	tracker := heartbeat.New(heartbeat.Config{})
	for _, id := range []string{"b", "a", "alive", "purged"} {
		must.EqOp(t, 10*time.Second, tracker.Heard(second(0), id))
	}
	tracker.Heard(second(15), "alive")
	tracker.Forget("purged")

	must.EqOp(t, second(20), tracker.NextTick())
	must.SliceEmpty(t, tracker.Tick(second(20).Add(-1)))
	must.Eq(t, []string{"a", "b"}, tracker.Tick(second(20)))
	must.Eq(t, []string{"alive"}, tracker.Tick(second(35)))
	must.True(t, tracker.NextTick().IsZero())
}

func TestTheTTLGrowsWithTheCluster(t *testing.T) {
	tracker := heartbeat.New(heartbeat.Config{MinTTL: time.Second, Grace: time.Second, MaxPerSecond: 0.5})
	tracker.Resume(second(0), []string{"a", "b", "c"})
	must.EqOp(t, second(7), tracker.NextTick())
	must.EqOp(t, 6*time.Second, tracker.Heard(second(0), "a"))
}
