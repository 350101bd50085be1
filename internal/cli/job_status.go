package cli

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/httpapi/wire"
)

// jobReport is what `job status` shows of one job.
type jobReport struct {
	Summary     *api.JobSummary
	Allocations []*wire.AllocStub
	Evaluations []*wire.Evaluation

	LatestDeployment *api.Deployment
}

func (a *app) jobStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] [JOB]", Short: "List jobs, or show one with its allocations",
		Example: "  drover job status\n  drover job status web",
		Args:    takes(0, 1),
	}
	asJSON := jsonFlag(cmd)
	evals := cmd.Flags().Bool("evals", false, "list the job's evaluations too")
	return a.remote(cmd, func(s *session, args []string) error {
		if len(args) == 0 {
			return s.listJobs(*asJSON)
		}
		return s.showJob(args[0], *asJSON, *evals)
	})
}

func (s *session) listJobs(asJSON bool) error {
	jobs, _, err := s.client.Jobs().List(s.query())
	if err != nil {
		return err
	}
	if asJSON {
		return s.out.json(jobs)
	}
	rows := newTable("ID", "Namespace", "Type", "Priority", "Status", "Submitted")
	for _, job := range jobs {
		rows.add(job.ID, job.Namespace, jobTypeText(job), job.Priority, jobStatusText(job.Status, job.Stop), nanosText(job.SubmitTime))
	}
	s.out.list(rows, "No jobs. Start one with `drover job run FILE`.")
	return nil
}

func jobTypeText(job *api.JobListStub) string {
	switch {
	case job.ParameterizedJob:
		return job.Type + "/parameterized"
	case job.Periodic:
		return job.Type + "/periodic"
	}
	return job.Type
}

func jobStatusText(status string, stopped bool) string {
	if stopped {
		return described(status, "stopped")
	}
	return status
}

func (s *session) showJob(prefix string, asJSON, withEvals bool) error {
	s, id, err := s.findJob(prefix)
	if err != nil {
		return err
	}
	report, err := s.readJobReport(id)
	if err != nil {
		return err
	}
	if asJSON {
		return s.out.json([]jobReport{report}) // a list, as Nomad prints
	}
	whole, _, err := reader[*apijob.Job](s, "/v1/job/"+url.PathEscape(id))(s.query())
	if err != nil {
		return err
	}
	job := whole.Nomad()
	s.out.table(withQueueFields(jobFields(job), whole.OwnJob))
	if isParent(job) {
		return s.printChildren(id, valueOf(report.Summary.Children))
	}
	s.printJobReport(job, report, withEvals)
	return nil
}

func (s *session) printJobReport(job *api.Job, report jobReport, withEvals bool) {
	s.out.heading("Summary")
	s.out.table(summaryTable(report.Summary))
	if failures := valueOf(lastDecided(report.Evaluations)).FailedTGAllocs; len(failures) > 0 && !valueOf(job.Stop) {
		s.out.heading("Placement Failures")
		s.printFailures(failures)
	}
	if withEvals || s.verbose {
		s.out.heading("Evaluations")
		s.out.list(s.evalTable(report.Evaluations), "None")
	}
	if report.LatestDeployment != nil {
		s.out.heading("Latest Deployment")
		s.printDeployment(report.LatestDeployment)
	}
	s.printOffersTo(valueOf(job.ID))
	s.out.heading("Allocations")
	stubs := make([]*api.AllocationListStub, len(report.Allocations))
	for i, alloc := range report.Allocations {
		stubs[i] = &alloc.AllocationListStub
	}
	s.out.list(s.allocTable(stubs), "None")
	s.printAllocNotes(report.Allocations)
}

func (s *session) readJobReport(id string) (r jobReport, err error) {
	jobs := s.client.Jobs()
	if r.Summary, _, err = jobs.Summary(id, s.query()); err != nil {
		return r, err
	}
	if _, err = s.client.Raw().Query("/v1/job/"+url.PathEscape(id)+"/allocations", &r.Allocations, s.query()); err != nil {
		return r, err
	}
	slices.SortStableFunc(r.Allocations, func(a, b *wire.AllocStub) int { return cmp.Compare(b.CreateIndex, a.CreateIndex) })
	if r.LatestDeployment, err = s.latestDeployment(id); err != nil {
		return r, err
	}
	r.Evaluations, _, err = s.watchJobEvals(id).read(s.query())
	return r, err
}

func jobFields(job *api.Job) *table {
	fields := &table{}
	fields.field("ID", valueOf(job.ID))
	fields.field("Name", valueOf(job.Name))
	fields.field("Parent", valueOf(job.ParentID))
	fields.field("Namespace", valueOf(job.Namespace))
	fields.field("Type", valueOf(job.Type))
	fields.field("Priority", valueOf(job.Priority))
	fields.field("Datacenters", strings.Join(job.Datacenters, ", "))
	fields.field("Node Pool", valueOf(job.NodePool))
	fields.field("Version", valueOf(job.Version))
	fields.field("Submitted", nanosText(valueOf(job.SubmitTime)))
	fields.field("Status", jobStatusText(valueOf(job.Status), valueOf(job.Stop)))
	addParentFields(fields, job)
	return fields
}

func withQueueFields(fields *table, job apijob.OwnJob) *table {
	if valueOf(job.Gang) {
		fields.field("Gang", true)
	}
	if job.MaxConcurrent != nil {
		fields.field("Max Concurrent", *job.MaxConcurrent)
	}
	for _, d := range job.DependsOn {
		terms := "until " + valueOf(d.Until)
		if d.Timeout != nil {
			terms += ", for at most " + d.Timeout.String()
		}
		fields.field("Depends On", described(d.Job, terms))
	}
	return fields
}

func summaryTable(summary *api.JobSummary) *table {
	rows := newTable("Group", "Queued", "Starting", "Running", "Failed", "Complete", "Lost", "Unknown")
	for _, name := range sortedKeys(summary.Summary) {
		n := summary.Summary[name]
		rows.add(name, n.Queued, n.Starting, n.Running, n.Failed, n.Complete, n.Lost, n.Unknown)
	}
	return rows
}
