package cli

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/outcome"
	"github.com/drover-sched/drover/internal/words"
)

// jobReport is what `job status` shows of one job.
type jobReport struct {
	Outcome     outcome.Outcome
	Summary     *api.JobSummary
	Allocations []*wire.AllocStub
	Evaluations []*wire.Evaluation

	LatestDeployment *api.Deployment
}

func (a *app) jobStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] [JOB]", Short: "List jobs, or show one with its allocations",
		Example: "  drover job status\n  drover job status web\n  drover job status -filter Outcome==failed",
		Args:    takes(0, 1),
	}
	format, page := addRecordFormat(cmd), addPaging(cmd)
	evals := cmd.Flags().Bool("evals", false, "list the job's evaluations too")
	return a.remote(cmd, func(s *session, args []string) error {
		if len(args) == 0 {
			return s.listJobs("/v1/jobs", page, format)
		}
		return s.showJob(args[0], format, *evals)
	})
}

func (s *session) listJobs(route string, page *paging, format recordFormat) error {
	query := page.query(s)
	jobs, meta, err := reader[[]*wire.JobStub](s, route)(query)
	if err != nil {
		return err
	}
	s.doubtNamespace(len(jobs))
	defer s.offerNextPage(meta)
	return format.print(s.out, jobs, func() {
		rows := output.NewTable("ID", "Namespace", "Type", "Priority", "Status", "Submitted")
		for _, job := range jobs {
			rows.Add(job.ID, job.Namespace, jobTypeText(&job.JobListStub), job.Priority, outcomeText(job), nanosText(job.SubmitTime))
		}
		s.out.List(rows, noneFor(query, "No jobs. Start one with `drover job run FILE`."))
	})
}

// outcomeText falls back on the status, which is all that Nomad's servers tell.
func outcomeText(job *wire.JobStub) string { return cmp.Or(string(job.Outcome), job.Status) }

// jobStatusText adds to a job's status what its outcome says besides, as in "dead (failed)".
func jobStatusText(job *wire.JobStub) string {
	if outcomeText(job) == job.Status {
		return job.Status
	}
	return words.Aside(job.Status, outcomeText(job))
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

func (s *session) showJob(prefix string, format recordFormat, withEvals bool) error {
	stub, err := s.findJobStub(prefix)
	if err != nil {
		return err
	}
	s, id := s.in(stub.Namespace), stub.ID
	report, err := s.readJobReport(id)
	if err != nil {
		return err
	}
	if report.Outcome = stub.Outcome; format.forProgram() {
		return format.printRecords(s.out, []jobReport{report}) // a list, as Nomad prints
	}
	whole, _, err := reader[*apijob.Job](s, "/v1/job/"+url.PathEscape(id))(s.query())
	if err != nil {
		return err
	}
	job := whole.Nomad()
	s.out.Table(withQueueFields(jobFields(job, jobStatusText(stub)), whole.OwnJob))
	if isParent(job) {
		return s.printChildren(id, valueOf(report.Summary.Children))
	}
	s.printJobReport(job, report, withEvals)
	return nil
}

func (s *session) printJobReport(job *api.Job, report jobReport, withEvals bool) {
	s.out.Heading("Summary")
	s.out.Table(summaryTable(report.Summary))
	if failures := valueOf(lastDecided(report.Evaluations)).FailedTGAllocs; len(failures) > 0 && !valueOf(job.Stop) {
		s.out.Heading("Placement Failures")
		s.printFailures(failures)
	}
	if withEvals || s.verbose {
		s.out.Heading("Evaluations")
		s.out.List(s.evalTable(report.Evaluations), "None")
	}
	if report.LatestDeployment != nil {
		s.out.Heading("Latest Deployment")
		s.printDeployment(report.LatestDeployment)
	}
	s.printOffersTo(valueOf(job.ID))
	s.out.Heading("Allocations")
	s.printAllocs(report.Allocations, "None")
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

func jobFields(job *api.Job, status string) *output.Table {
	fields := &output.Table{}
	fields.Field("ID", valueOf(job.ID))
	fields.Field("Name", valueOf(job.Name))
	fields.Field("Parent", valueOf(job.ParentID))
	fields.Field("Namespace", valueOf(job.Namespace))
	fields.Field("Type", valueOf(job.Type))
	fields.Field("Priority", valueOf(job.Priority))
	fields.Field("Datacenters", strings.Join(job.Datacenters, ", "))
	fields.Field("Node Pool", valueOf(job.NodePool))
	fields.Field("Version", valueOf(job.Version))
	fields.Field("Submitted", nanosText(valueOf(job.SubmitTime)))
	fields.Field("Status", status)
	addParentFields(fields, job)
	return fields
}

func withQueueFields(fields *output.Table, job apijob.OwnJob) *output.Table {
	if valueOf(job.Gang) {
		fields.Field("Gang", true)
	}
	if job.MaxConcurrent != nil {
		fields.Field("Max Concurrent", *job.MaxConcurrent)
	}
	for _, d := range job.DependsOn {
		terms := "until " + valueOf(d.Until)
		if d.Timeout != nil {
			terms += ", for at most " + d.Timeout.String()
		}
		fields.Field("Depends On", words.Aside(d.Job, terms))
	}
	return fields
}

func summaryTable(summary *api.JobSummary) *output.Table {
	rows := output.NewTable("Group", "Queued", "Starting", "Running", "Failed", "Complete", "Lost", "Unknown")
	for _, name := range sortedKeys(summary.Summary) {
		n := summary.Summary[name]
		rows.Add(name, n.Queued, n.Starting, n.Running, n.Failed, n.Complete, n.Lost, n.Unknown)
	}
	return rows
}
