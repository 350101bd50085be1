package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) deploymentStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] [DEPLOYMENT]", Short: "Show a deployment, with its groups and allocations",
		Example: "  drover deployment status 5f3a\n  drover deployment status -monitor 5f3a",
		Args:    takes(0, 1),
	}
	asJSON := jsonFlag(cmd)
	monitor := cmd.Flags().Bool("monitor", false, "follow it to its end, through any wait for promotion")
	return a.remote(cmd, func(s *session, args []string) error {
		switch {
		case *monitor && (*asJSON || len(args) == 0):
			return usagef("-monitor needs a deployment, and cannot print JSON")
		case len(args) == 0:
			return s.listDeployments("", *asJSON)
		case !*monitor:
			return s.showDeployment(args[0], *asJSON)
		}
		s, d, err := s.findDeployment(args[0])
		if err != nil {
			return err
		}
		return s.followRollout(d, true)
	})
}

func (s *session) showDeployment(prefix string, asJSON bool) error {
	s, d, err := s.findDeployment(prefix)
	if err != nil {
		return err
	}
	if asJSON {
		return s.out.json(d)
	}
	r, err := s.readRollout(d.ID)
	if err != nil {
		return err
	}
	s.printDeployment(r.Deployment)
	s.out.heading("Allocations")
	s.out.list(s.allocTable(r.members), "None")
	return nil
}

func (s *session) printDeployment(d *api.Deployment) {
	fields := &table{}
	fields.field("ID", s.id(d.ID))
	fields.field("Job", d.JobID)
	fields.field("Job Version", d.JobVersion)
	fields.field("Status", described(d.Status, d.StatusDescription))
	s.out.table(fields)
	rows := newTable("Group", "Desired", "Placed", "Healthy", "Unhealthy", "Canaries", "Auto Revert", "Progress Deadline")
	for _, name := range sortedKeys(d.TaskGroups) {
		g := d.TaskGroups[name]
		rows.add(name, g.DesiredTotal, g.PlacedAllocs, g.HealthyAllocs, g.UnhealthyAllocs, canariesText(g), g.AutoRevert, timeText(g.RequireProgressBy))
	}
	s.out.linef("")
	s.out.table(rows)
}
