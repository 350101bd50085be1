package engine_test

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/structs"
)

func TestEachReasonIsGiven(t *testing.T) {
	const away = "job web lost_after=1h; sync; node n2; silence n1"
	for reason, script := range map[string]string{
		structs.StatusAllocNotNeeded:              "job web; stop web",
		structs.StatusAllocReconnected:            away + "; wait 30s; resume n1",
		structs.StatusAllocMigrating:              "job web; sync; drain n1",
		structs.StatusAllocUpdating:               "job web; job web build=2",
		structs.StatusAllocLost:                   "job web; silence n1",
		structs.StatusAllocUnknown:                away,
		structs.StatusAllocInPlace:                "job web; plan web priority=60",
		structs.StatusAllocNodeTainted:            "job agent type=system; drain n1",
		structs.StatusAllocRescheduled:            "job web; report failed; wait 30s",
		structs.DescBlockedEvalMaxPlan:            "hold; job calc type=batch; step; node n1 meta.n=1; step; node n1 meta.n=2; release",
		structs.DescBlockedEvalFailedPlacements:   "job web memory=9000",
		structs.DescReschedulingFollowupEval:      "job web; report failed",
		structs.DescDisconnectTimeoutFollowupEval: away,
	} {
		player, last := sim.NewPlayer(sim.Config{}), ""
		for line := range strings.SplitSeq("node n1; "+script, ";") {
			must.StrNotContains(t, last, reason, must.Sprint("before its cause"))
			var err error
			last, err = player.Do(line)
			must.NoError(t, err)
		}
		must.StrContains(t, last, reason)
	}
}
