package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
)

// maxTroublesShown bounds the news of failing tasks, which tend to fail alike.
const maxTroublesShown = 10

// rolloutView prints what has changed in a rollout. A terminal gets a table that is
// redrawn below the news, and anything else a row for each change.
type rolloutView struct {
	*session
	live       *output.Table // as last drawn
	groupWidth int
	rows       map[string]string // the last of each group
	state      string            // the last news of the whole
	troubled   map[string]bool   // allocations
	waits      waitsTold
	unplaced   []string // the groups that were last explained
}

func newRolloutView(s *session, d *api.Deployment) *rolloutView {
	v := &rolloutView{session: s, groupWidth: len("Group"), rows: map[string]string{}, troubled: map[string]bool{}, waits: waitsTold{}}
	for name := range d.TaskGroups {
		v.groupWidth = max(v.groupWidth, utf8.RuneCountInString(name))
	}
	s.out.Linef("Deployment %s is rolling out version %d of job %q", s.id(d.ID), d.JobVersion, d.JobID)
	if !s.out.Redraws() {
		s.out.Linef("%-8s  %s", "Time", v.columns("Group", "Desired", "Placed", "Healthy", "Unhealthy", "Canaries", "Progress Deadline"))
	}
	return v
}

func (v *rolloutView) columns(group string, cells ...any) string {
	return fmt.Sprintf("%-*s  ", v.groupWidth, group) + fmt.Sprintf("%-7v  %-6v  %-7v  %-9v  %-8v  %v", cells...)
}

func (v *rolloutView) show(r rollout) {
	if v.out.Redraws() {
		v.redraw(r.Deployment)
	} else {
		v.addRows(r.Deployment)
	}
	if isActive(r.Deployment) {
		v.showTroubles(r.members)
		v.waits.tell(v.session, r.members)
		v.showUnplaced(valueOf(r.last).FailedTGAllocs)
		v.showState(r)
	}
}

func (v *rolloutView) addRows(d *api.Deployment) {
	for _, name := range sortedKeys(d.TaskGroups) {
		g := d.TaskGroups[name]
		deadline := cmp.Or(clockText(g.RequireProgressBy), "-")
		row := v.columns(name, g.DesiredTotal, g.PlacedAllocs, g.HealthyAllocs, g.UnhealthyAllocs, canariesText(g), deadline)
		if row != v.rows[name] {
			v.rows[name] = row
			v.newsf("%s", row)
		}
	}
}

// redraw shortens the bars before it lets the figures be cut off.
func (v *rolloutView) redraw(d *api.Deployment) {
	for _, barWidth := range []int{20, 10, 0} {
		if v.live = progressTable(d, barWidth); v.out.Fits(v.live) {
			break
		}
	}
	v.out.Redraw(v.live)
}

func progressTable(d *api.Deployment, barWidth int) *output.Table {
	rows := output.NewTable("Group", "Progress", "Healthy", "Placed", "Unhealthy", "Canaries", "Deadline")
	for _, name := range sortedKeys(d.TaskGroups) {
		g := d.TaskGroups[name]
		rows.Add(name, output.BarOf(barWidth, g.HealthyAllocs, g.DesiredTotal), fmt.Sprintf("%d/%d", g.HealthyAllocs, g.DesiredTotal),
			g.PlacedAllocs, g.UnhealthyAllocs, canariesText(g), clockText(g.RequireProgressBy))
	}
	return rows
}

// close leaves the last table on the terminal for good.
func (v *rolloutView) close() {
	if v.live != nil {
		v.out.Erase()
		v.out.Table(v.live)
	}
}

// showTroubles tells of a failing task at once, as its deployment may go on retrying for minutes.
func (v *rolloutView) showTroubles(members []*api.AllocationListStub) {
	for _, alloc := range slices.Backward(members) {
		task := failingTask(alloc)
		if task == "" || v.troubled[alloc.ID] || len(v.troubled) == maxTroublesShown {
			continue
		}
		v.troubled[alloc.ID] = true
		v.newsf("Task %q is failing in allocation %s (%s) on node %s:", task, v.id(alloc.ID), alloc.Name, alloc.NodeName)
		for _, line := range lastEvents(alloc.TaskStates[task]) {
			v.out.Linef("%8s  %s", "", line)
		}
		if len(v.troubled) == 1 {
			v.out.Linef("%8s  %s", "", v.whereToLook(alloc, task))
			v.newsf("The deployment goes on while retries and its deadline allow. Interrupting this command does not stop it.")
		}
	}
}

func (v *rolloutView) showUnplaced(failures map[string]*wire.Failure) {
	if groups := sortedKeys(failures); !slices.Equal(groups, v.unplaced) {
		v.unplaced = groups
		v.printFailures(failures)
	}
}

func (v *rolloutView) showState(r rollout) {
	var state string
	switch {
	case r.Status == api.DeploymentStatusPaused:
		state = fmt.Sprintf("Paused. Resume with `%s`", v.command("deployment resume "+v.id(r.ID)))
	case r.awaitsOperator():
		state = fmt.Sprintf("The canaries are healthy, and await promotion. Promote them with `%s`, or give up with `%s`",
			v.command("job promote "+r.JobID), v.command("deployment fail "+v.id(r.ID)))
	}
	if state != v.state && state != "" {
		v.newsf("%s", state)
	}
	v.state = state
}

// newsf prints a line about something that has just happened.
func (s *session) newsf(format string, args ...any) {
	s.out.Linef("%s  %s", clockText(time.Now()), fmt.Sprintf(format, args...))
}

func canariesText(group *api.DeploymentState) string {
	switch {
	case group.DesiredCanaries == 0:
		return "-"
	case group.Promoted:
		return "promoted"
	}
	return strconv.Itoa(group.DesiredCanaries)
}
