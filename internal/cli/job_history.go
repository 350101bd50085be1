package cli

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/cli/output"
)

func (a *app) jobHistory() *cobra.Command {
	cmd := &cobra.Command{
		Use: "history [flags] JOB", Short: "List the versions of a job",
		Long:    "List the versions of a job that are kept, newest first. A stable one is one that auto_revert may go back to.",
		Example: "  drover job history web\n  drover job history -p -version 2 web\n  drover job history -diff-version 0 web",
		Args:    takes(1, 1),
	}
	format := addRecordFormat(cmd)
	withDiffs := cmd.Flags().Bool("p", false, "show how each differs from the one before")
	full := cmd.Flags().Bool("full", false, "show each whole, as JSON")
	only := versionFlag(cmd, "version", "show only the version of this `NUMBER`")
	base := versionFlag(cmd, "diff-version", "show how each differs from the version of this `NUMBER`")
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		compared := *withDiffs || base() != nil
		if *full && (compared || format.forProgram()) {
			return usagef("-full goes with none of -p, -diff-version, -json and -t")
		}
		params := url.Values{"diffs": {strconv.FormatBool(compared)}}
		if base() != nil {
			params.Set("diff_version", strconv.FormatUint(*base(), 10))
		}
		history, err := s.readHistory(id, params)
		if err == nil && only() != nil {
			history, err = s.pickVersion(history, id, *only())
		}
		switch {
		case err != nil:
			return err
		case *format.asJSON:
			return format.printRecords(s.out, history.forJSON())
		case format.forProgram():
			return format.printRecords(s.out, history.Versions)
		case compared || *full:
			return s.printVersions(history, *full)
		}
		s.out.Table(versionTable(history.Versions))
		return nil
	})
}

// versionFlag's result returns nil if the flag was not given, as 0 is a version too.
func versionFlag(cmd *cobra.Command, name, usage string) func() *uint64 {
	version := cmd.Flags().Uint64(name, 0, usage)
	return func() *uint64 {
		if !cmd.Flags().Changed(name) {
			return nil
		}
		return version
	}
}

// jobVersions pairs versions, newest first, with their diffs. The oldest may have none.
type jobVersions struct {
	Versions []*apijob.Job
	Diffs    []*api.JobDiff
}

func (h jobVersions) forJSON() []any {
	shown := make([]any, len(h.Versions))
	for i, job := range h.Versions {
		shown[i] = job.ForJSON()
	}
	return shown
}

func (s *session) readHistory(id string, params url.Values) (history jobVersions, err error) {
	_, err = s.client.Raw().Query("/v1/job/"+url.PathEscape(id)+"/versions?"+params.Encode(), &history, s.query())
	return history, err
}

func (s *session) pickVersion(h jobVersions, id string, version uint64) (jobVersions, error) {
	at := slices.IndexFunc(h.Versions, func(job *apijob.Job) bool { return valueOf(job.Version) == version })
	if at < 0 {
		return h, fmt.Errorf("job %q has no version %d; `%s` lists those that are kept", id, version, s.command("job history "+id))
	}
	return jobVersions{h.Versions[at : at+1], h.Diffs[min(at, len(h.Diffs)):]}, nil
}

func versionTable(versions []*apijob.Job) *output.Table {
	rows := output.NewTable("Version", "Stable", "Stopped", "Submitted")
	for _, job := range versions {
		rows.Add(valueOf(job.Version), valueOf(job.Stable), valueOf(job.Stop), nanosText(valueOf(job.SubmitTime)))
	}
	return rows
}

func (s *session) printVersions(history jobVersions, full bool) error {
	for i, job := range history.Versions {
		if i > 0 {
			s.out.Linef("")
		}
		fields := &output.Table{}
		fields.Field("Version", valueOf(job.Version))
		fields.Field("Stable", valueOf(job.Stable))
		fields.Field("Submitted", nanosText(valueOf(job.SubmitTime)))
		s.out.Table(fields)
		if i < len(history.Diffs) {
			diffPrinter{out: s.out, verbose: s.verbose}.job(history.Diffs[i])
		}
		if full {
			if err := s.out.JSON(job.ForJSON()); err != nil {
				return err
			}
		}
	}
	return nil
}
