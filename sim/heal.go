package sim

import (
	"iter"
	"slices"
	"time"

	"github.com/drover-sched/drover/sim/internal/generate"
	"github.com/drover-sched/drover/structs"
)

// maxHealingRounds is enough to roll out, one at a time, far more than a script is likely to hold.
const maxHealingRounds = 10_000

// healing yields the lines that end every fault and give the cluster ample
// room, and then those that see it through until nothing more happens. Each
// line must be played before the next is asked for.
func healing(c *Cluster) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, line := range repairs(c) {
			if !yield(line) {
				return
			}
		}
		for range maxHealingRounds {
			line := nextNudge(c)
			if line == "" || !yield(line) {
				return
			}
		}
		panic("sim: the healed cluster does not come to rest")
	}
}

func repairs(c *Cluster) []string {
	lines := []string{"release", "deliver"}
	if c.State().SchedulerConfig().PauseEvals {
		lines = append(lines, "config pause=false")
	}
	for namespace := range c.State().Namespaces("") {
		if namespace.Quota != (structs.Quota{}) {
			lines = append(lines, "namespace "+namespace.Name+" cpu= memory= allocations= devices=")
		}
	}
	for _, n := range c.nodes {
		lines = append(lines, "resume "+n.auth.ID)
	}
	for job := range c.State().Jobs(structs.JobKey{}) {
		if job.Periodic != nil && !job.Stop {
			lines = append(lines, "stop "+job.ID)
		}
	}
	const ample = " cpu=1000000 memory=1000000 disk=10000000 custom=seats:1000"
	return append(lines, "node spare1 dc=dc1 meta.rack=r1"+ample, "node spare2 dc=dc2 meta.rack=r2"+ample, "wait 30s")
}

// nextNudge returns the next thing that a node, an operator or time would do, or "".
func nextNudge(c *Cluster) string {
	s, allocs := c.State(), c.reachable()
	if behave(allocs) != nil {
		return "sync"
	}
	for _, a := range allocs {
		if a.Job.Type.RunsOnce() {
			return "report complete job=" + generate.Pattern(a.Job)
		}
		if a.Health == structs.Unhealthy && !a.FellBack() {
			return "report running healthy job=" + a.Job.ID
		}
	}
	var times []time.Time
	for _, d := range s.Deployments("", 0) {
		if d.Status == structs.DeploymentPaused {
			return "unpause " + d.Job.ID
		}
		for _, g := range d.Groups {
			if d.Active() && g.Unpromoted() && g.Satisfied() {
				return "promote " + d.Job.ID + " " + g.Name
			} else if d.Active() {
				times = append(times, g.RequireProgressBy())
			}
		}
	}
	for _, eval := range s.Evaluations("", 0) {
		if eval.Open() {
			times = append(times, eval.WaitUntil)
		}
	}
	return waitForFirst(times, c.now)
}

func waitForFirst(times []time.Time, now time.Time) string {
	times = slices.DeleteFunc(times, func(t time.Time) bool { return !t.After(now) })
	if len(times) == 0 {
		return ""
	}
	return "wait " + slices.MinFunc(times, time.Time.Compare).Sub(now).String()
}
