package agent

import (
	"testing"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestCoreUsageIsOfTheTimeBetweenSamples(t *testing.T) {
	before := cpu.TimesStat{CPU: "cpu0", User: 50, System: 20, Idle: 900, Iowait: 5}
	after := cpu.TimesStat{CPU: "cpu0", User: 51, Nice: 1, System: 21, Idle: 902, Iowait: 4} // Iowait can run backwards.
	must.Eq(t, structs.CoreUsage{Name: "cpu0", User: 50, System: 25, Idle: 25}, coreUsage(before, after))
	must.Eq(t, structs.CoreUsage{Name: "cpu0", Idle: 100}, coreUsage(before, before))
}
