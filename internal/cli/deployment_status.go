package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/words"
)

func (a *app) deploymentStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] [DEPLOYMENT]", Short: "Show a deployment, with its groups and allocations",
		Example: "  drover deployment status 5f3a\n  drover deployment status -monitor 5f3a",
		Args:    takes(0, 1),
	}
	format := addRecordFormat(cmd)
	monitor := cmd.Flags().Bool("monitor", false, "follow it to its end, through any wait for promotion")
	return a.remote(cmd, func(s *session, args []string) error {
		switch {
		case *monitor && (format.forProgram() || len(args) == 0):
			return usagef("-monitor needs a deployment, and cannot print JSON")
		case len(args) == 0:
			return s.listDeployments("", format)
		case !*monitor:
			return s.showDeployment(args[0], format)
		}
		s, d, err := s.findDeployment(args[0])
		if err != nil {
			return err
		}
		return s.followRollout(d, true)
	})
}

func (s *session) showDeployment(prefix string, format recordFormat) error {
	s, d, err := s.findDeployment(prefix)
	if err != nil {
		return err
	}
	if format.forProgram() {
		return format.printRecords(s.out, d)
	}
	r, err := s.readRollout(d.ID)
	if err != nil {
		return err
	}
	s.printDeployment(r.Deployment)
	s.out.Heading("Allocations")
	s.out.List(s.allocTable(r.members), "None")
	return nil
}

func (s *session) printDeployment(d *api.Deployment) {
	fields := &output.Table{}
	fields.Field("ID", s.id(d.ID))
	fields.Field("Job", d.JobID)
	fields.Field("Job Version", d.JobVersion)
	fields.Field("Status", words.Aside(d.Status, d.StatusDescription))
	s.out.Table(fields)
	rows := output.NewTable("Group", "Desired", "Placed", "Healthy", "Unhealthy", "Canaries", "Auto Revert", "Progress Deadline")
	for _, name := range sortedKeys(d.TaskGroups) {
		g := d.TaskGroups[name]
		rows.Add(name, g.DesiredTotal, g.PlacedAllocs, g.HealthyAllocs, g.UnhealthyAllocs, canariesText(g), g.AutoRevert, timeText(g.RequireProgressBy))
	}
	s.out.Linef("")
	s.out.Table(rows)
}
