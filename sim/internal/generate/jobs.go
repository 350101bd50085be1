package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

const (
	service  = string(structs.JobTypeService)
	batch    = string(structs.JobTypeBatch)
	system   = string(structs.JobTypeSystem)
	sysbatch = string(structs.JobTypeSysbatch)

	maxJobs = 5
)

type job struct {
	id, kind, namespace     string
	periodic, parameterized bool
	gang                    bool
}

func (j *job) runsOnce() bool { return structs.JobType(j.kind).RunsOnce() }
func (j *job) perNode() bool  { return structs.JobType(j.kind).PerNode() }

type feature int

const (
	canaries feature = iota
	disconnects
	constraints
	spreads
	ports
	priorities
	secondGroup
	parents
	budgets
	surges
	consents
	fallbacks
	customResources
	gangs
	dependencies
	caps
	tenants
	featureCount
)

func (g *generator) has(f feature) bool { return g.chance(g.features[f]) }

// with returns one of some words, with a space before it, if the script is in the mood for a feature.
func (g *generator) with(f feature, words ...string) string { return g.maybe(g.features[f], words...) }

func (g *generator) addJob() (all []string) {
	if len(g.jobs) == maxJobs {
		return nil
	}
	j := &job{kind: pick(g, g.kinds...), namespace: pick(g, g.namespaces...)}
	j.id, g.jobs = fmt.Sprint(j.kind, len(g.jobs)), append(g.jobs, j)
	line := "job " + j.id + " type=" + j.kind + g.priority() + g.maybe(8, "all_at_once=true") + g.queueing(j) + g.groupOptions(j)
	if j.runsOnce() && g.has(parents) && g.chance(60) {
		if j.periodic = g.chance(50); j.periodic {
			line += " cron=*/10_*_*_*_*" + g.maybe(50, "prohibit_overlap=true")
		} else {
			line, j.parameterized = line+" parameterized", true
		}
		line += g.concurrency(j)
	}
	if g.has(secondGroup) {
		return lines(line+" later", "job "+j.id+" group=aux"+g.groupOptions(j))
	}
	return lines(line)
}

func (g *generator) groupOptions(j *job) string {
	return g.count(j) + g.size() + g.placement(j) + g.updatePolicy(j) + g.reschedulePolicy(j) + g.otherPolicies(j) + g.disruptionPolicy(j)
}

func (g *generator) priority() string {
	return g.with(priorities, "priority=20", "priority=45", "priority=50", "priority=70", "priority=90")
}

func (g *generator) count(j *job) string {
	if j.perNode() {
		return " count=" + pick(g, "1", "1", "1", "1", "1", "1", "1", "0")
	}
	return fmt.Sprint(" count=", pick(g, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6))
}

func (g *generator) size() string {
	return fmt.Sprint(" cpu=", pick(g, 100, 500, 500, 1000, 1500)) + g.maybe(20, "memory=1000", "memory=3000") +
		g.maybe(g.features[customResources]/2, "custom=seats:1", "custom=seats:2", "custom=")
}

func (g *generator) placement(j *job) string {
	words := g.with(constraints, "constraint=meta.rack:=:r1", "constraint=meta.rack:!=:r1", "constraint=", "dc=dc1", "dc=*",
		"constraint=distinct_hosts", "job_constraint=distinct_hosts", "constraint=meta.rack:distinct_property:2")
	if g.chance(60) {
		words += g.with(ports, "port=http:80", "port=http", "port=")
	}
	if j.perNode() {
		return words
	}
	return words + g.maybe(8, "sticky=true", "affinity=meta.rack:=:r2") +
		g.with(spreads, "spread=node.datacenter", "spread=meta.rack", "spread=node.datacenter:50:dc1=70:dc2=30")
}

func (g *generator) updatePolicy(j *job) string {
	if j.runsOnce() {
		return ""
	}
	words := fmt.Sprint(" max_parallel=", pick(g, 0, 1, 1, 1, 2, 2, 3), " auto_revert=", g.chance(40)) +
		g.maybe(30, "progress_deadline=0s", "progress_deadline=6m")
	if !g.has(canaries) {
		return words + " canary=0 auto_promote=false"
	}
	canary := pick(g, 1, 1, 2, 3)
	if j.perNode() {
		canary = pick(g, 20, 50, 100)
	}
	return fmt.Sprint(words, " canary=", canary, " auto_promote=", g.chance(35))
}

func (g *generator) reschedulePolicy(j *job) string {
	if j.perNode() {
		return ""
	}
	limit := pick(g, "unlimited=true attempts=0", "unlimited=true attempts=0", "unlimited=false attempts=0",
		"unlimited=false attempts=1 interval=1m", "unlimited=false attempts=2 interval=10m")
	return g.maybe(85, limit+" max_delay=40s delay="+pick(g, "5s", "10s")+" delay_function="+pick(g, "constant", "exponential", "fibonacci"))
}

func (g *generator) otherPolicies(j *job) (words string) {
	if j.kind == service {
		words += g.maybe(40, "migrate=1", "migrate=1", "migrate=2", "migrate=2", "migrate=3", "migrate=0")
	}
	if j.runsOnce() {
		words += g.maybe(25, "max_run_duration=30s", "max_run_duration=5m")
	}
	switch {
	case !g.has(disconnects):
		return words
	case !j.perNode() && g.chance(15):
		return words + " lost_after=0s stop_on_client_after=1m"
	}
	return fmt.Sprint(words, " stop_on_client_after=0s lost_after=", pick(g, "30s", "5m", "20m"), " no_replace=", g.chance(20),
		" reconcile=", pick(g, "best_score", "keep_original", "keep_replacement", "longest_running"))
}

func (g *generator) group(j *job) string {
	if stored := g.state.Job(j.key()); stored != nil && stored.Group("aux") != nil && g.chance(50) {
		return " group=aux"
	}
	return ""
}

func (j *job) key() structs.JobKey {
	return structs.JobKey{Namespace: j.namespace, ID: j.id}.OrDefault()
}

func (g *generator) update() []string {
	j := pick(g, g.jobs...)
	line := "job " + j.id + g.group(j)
	if g.has(secondGroup) && g.chance(10) {
		return lines(pick(g, "job "+j.id+" remove=aux", "job "+j.id+" group=aux"+g.groupOptions(j)))
	}
	if g.builds++; g.chance(65) {
		line += fmt.Sprint(" build=", g.builds)
	}
	changes := lines(g.count(j), g.count(j), g.size(), g.priority(), g.placement(j), g.updatePolicy(j),
		g.reschedulePolicy(j), g.otherPolicies(j), g.disruptionPolicy(j), g.dependsOn(j)+g.concurrency(j), fmt.Sprint(" kill_timeout=", g.builds, "s"))
	return lines(line + strings.TrimRight(pick(g, append(changes, "", "", "")...), " "))
}

// rollOut gives most scripts a first job that is up.
func (g *generator) rollOut() []string {
	if g.chance(20) {
		return nil
	}
	return lines("sync")
}

func (g *generator) operate() []string {
	j := pick(g, g.jobs...)
	versions := g.state.JobHistory(j.key())
	if versions == nil {
		return lines("job " + j.id)
	}
	return lines(pick(g,
		"stop "+j.id, "stop "+j.id+" purge", "job "+j.id, "evaluate "+j.id+g.maybe(70, "force"),
		fmt.Sprint("revert ", j.id, " ", pick(g, versions...).Job.Version),
		"scale "+j.id+" "+strings.TrimPrefix(g.count(j), " count=")+g.group(j),
		"scale "+j.id+" "+strings.TrimPrefix(g.count(j), " count=")+g.group(j),
		"stop-alloc"+g.target()))
}

// steer acts on a deployment that is under way.
func (g *generator) steer() []string {
	j := pick(g, slices.DeleteFunc(slices.Clone(g.jobs), func(j *job) bool { return !g.state.LatestDeployment(j.key()).Active() })...)
	if j == nil {
		return nil
	}
	d := g.state.LatestDeployment(j.key())
	switch part := pick(g, d.Groups...); {
	case d.Status == structs.DeploymentPaused && g.chance(60):
		return lines("unpause " + j.id)
	case part.Unpromoted() && part.Satisfied() && g.chance(80):
		return lines("promote " + j.id + g.maybe(50, part.Name))
	}
	return lines(pick(g, "pause ", "fail ", "promote ", "sync job=") + j.id)
}

// child gives each dispatch a prefix, so that no tie is broken by the random part of its ID.
func (g *generator) child() []string {
	switch j := pick(g, slices.DeleteFunc(slices.Clone(g.jobs), func(j *job) bool { return !j.periodic && !j.parameterized })...); {
	case j == nil:
	case j.periodic:
		return lines("launch " + j.id)
	case j.parameterized && g.dispatches < 4:
		g.dispatches++
		return lines(fmt.Sprint("dispatch ", j.id, " prefix=p", g.dispatches) + g.maybe(30, "token=t"))
	}
	return nil
}
