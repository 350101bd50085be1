package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/outcome"
	"github.com/drover-sched/drover/internal/periodic"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

const maxChildrenShown = 20

func isParent(job *api.Job) bool { return job.IsPeriodic() || job.IsParameterized() }

// nextLaunch uses the server's rule, which differs from the API's when the
// clocks change. A job that is parameterized too leaves launching to its children.
func nextLaunch(job *api.Job) string {
	switch {
	case !job.IsPeriodic() || job.IsParameterized():
		return ""
	case valueOf(job.Stop):
		return "none (stopped)"
	case !valueOf(job.Periodic.Enabled):
		return "none (disabled)"
	}
	schedule := &structs.Periodic{Crons: cronsOf(job.Periodic), TimeZone: valueOf(job.Periodic.TimeZone)}
	return cmp.Or(launchText(periodic.Next(schedule, time.Now())), "none (its schedule has ended)")
}

func cronsOf(p *api.PeriodicConfig) []string {
	if spec := valueOf(p.Spec); spec != "" {
		return []string{spec}
	}
	return p.Specs
}

func launchText(launch time.Time) string {
	if launch.IsZero() {
		return ""
	}
	return words.Aside(timeText(launch), "in "+time.Until(launch).Round(time.Second).String())
}

// explainParent says how a job that runs nothing itself comes to have children.
func (s *session) explainParent(id string) error {
	job, _, err := s.client.Jobs().Info(id, s.query())
	switch {
	case err != nil:
		return err
	case job.IsParameterized():
		s.out.Linef("It runs when it is dispatched, as with `%s`", s.command(dispatchUsage(job)))
	case job.IsPeriodic():
		s.out.Linef("Next launch: %s", nextLaunch(job))
		s.out.Linef("To launch it now, run `%s`", s.command("job periodic force "+id))
	}
	return nil
}

func dispatchUsage(job *api.Job) string {
	line := []string{"job dispatch"}
	for _, key := range job.ParameterizedJob.MetaRequired {
		line = append(line, "-meta "+key+"=VALUE")
	}
	line = append(line, *job.ID)
	if job.ParameterizedJob.Payload == "required" {
		line = append(line, "FILE")
	}
	return strings.Join(line, " ")
}

func addParentFields(fields *output.Table, job *api.Job) {
	if p := job.Periodic; p != nil {
		fields.Field("Schedule", words.Aside(strings.Join(cronsOf(p), "; "), valueOf(p.TimeZone)))
		fields.Field("Next Launch", nextLaunch(job))
	}
	if p := job.ParameterizedJob; p != nil {
		fields.Field("Payload", p.Payload)
		fields.Field("Required Meta", strings.Join(p.MetaRequired, ", "))
		fields.Field("Optional Meta", strings.Join(p.MetaOptional, ", "))
	}
}

func failuresAmong(jobs []*wire.JobStub) string {
	failed := slices.DeleteFunc(slices.Clone(jobs), func(job *wire.JobStub) bool { return job.Outcome != outcome.Failed })
	if len(failed) == 0 {
		return ""
	}
	return fmt.Sprint(len(failed), " failed")
}

// printChildren counts a parent's children, and lists the newest.
func (s *session) printChildren(id string, counts api.JobChildrenSummary) error {
	query := s.query()
	query.Prefix, query.Filter = id+"/", fmt.Sprintf("ParentID == %q", id)
	children, _, err := reader[[]*wire.JobStub](s, "/v1/jobs")(query)
	none := "None"
	if connection.IsForbidden(err) {
		none = "To list them, the token needs list-jobs"
	} else if err != nil {
		return err
	}
	slices.SortFunc(children, func(a, b *wire.JobStub) int { return cmp.Compare(b.CreateIndex, a.CreateIndex) })
	s.out.Heading("Children: %d pending, %d running, %s", counts.Pending, counts.Running, words.Aside(fmt.Sprint(counts.Dead, " dead"), failuresAmong(children)))
	shown, printRest := firstOf(s, children, maxChildrenShown)
	rows := output.NewTable("ID", "Status", "Submitted")
	for _, child := range shown {
		rows.Add(child.ID, outcomeText(child), nanosText(child.SubmitTime))
	}
	s.out.List(rows, none)
	printRest()
	return nil
}
