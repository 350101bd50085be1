package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/sim/whatif"
)

// The rows of each list that are shown unless -limit says otherwise.
const (
	whatIfTableRows  = 20
	whatIfRecordRows = 1000
)

func (a *app) simWhatIf() *cobra.Command {
	cmd := &cobra.Command{
		Use: "what-if [flags]", Short: "Show what some changes would do to a cluster",
		Long: "Make changes, in the order given, to a simulated copy of a cluster, and show what moves, what is left\n" +
			"unplaced, and how full it is. The copy is of a snapshot, a cluster file, or else the live cluster, where\n" +
			"nothing changes. The exit code is 2 if the changes leave work unplaced, or a rollout or a drain stuck.\n\n" +
			"NODES is names, patterns or attributes between commas: web-1,web-2 or web-* or datacenter=east,meta.rack=r7.",
		Example: "  drover sim what-if -lose meta.rack=r7\n" +
			"  drover sim what-if -snapshot backup.snap -add 10:web-1 -submit api.nomad.hcl -var count=40\n" +
			"  drover sim what-if -cluster cluster.hcl -changes growth.hcl -json",
		Args: takes(0, 0),
	}
	flags := cmd.Flags()
	snapshot := flags.String("snapshot", "", "start from the snapshot in `FILE`")
	clusterFile := flags.String("cluster", "", "start from the cluster that `FILE` describes")
	horizon := flags.Duration("horizon", 24*time.Hour, "wait at most `DURATION` of virtual time for timers (default 24h)")
	limit := flags.Int("limit", 0, "show `N` rows of each list, or with 0 all (default 20, or 1000 with -json or -t)")
	asked, format := addChangeFlags(cmd), addRecordFormat(cmd)

	var start whatif.Start
	fetch := a.remote(cmd, func(s *session, _ []string) (err error) {
		start, err = s.fetchStart()
		return err
	}).RunE
	flags.Lookup("json").Usage, flags.Lookup("verbose").Usage = "print the report as JSON", "show every row"
	flags.Lookup("namespace").Usage = "`NAME` of the namespace of the jobs in flags (default $DROVER_NAMESPACE)"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rows, err := whatIfRows(cmd, *limit)
		if err = cmp.Or(err, checkOneStart(cmd)); err != nil {
			return err
		}
		changes, err := asked.changes(a, cmp.Or(flags.Lookup("namespace").Value.String(), a.setting("NAMESPACE")))
		switch {
		case err != nil:
		case flags.Changed("snapshot"):
			start, err = readStart(*snapshot)
		case flags.Changed("cluster"):
			start, err = whatif.ReadCluster(cmd.Context(), *clusterFile)
		default:
			err = fetch(cmd, args)
		}
		if err != nil {
			return err
		}
		report, err := whatif.Run(cmd.Context(), start, changes, whatif.Options{Horizon: cmp.Or(*horizon, -1)})
		if errors.Is(err, context.Canceled) {
			return errors.New("interrupted")
		} else if err != nil {
			return err
		}
		shown := shorten(report, rows)
		if err := format.print(a.out, shown, func() { a.printWhatIf(shown) }); err != nil || report.Fits() {
			return err
		}
		return exitUnplaced
	}
	return cmd
}

func checkOneStart(cmd *cobra.Command) error {
	var given []string
	for _, name := range []string{"snapshot", "cluster", "address"} {
		if cmd.Flags().Changed(name) {
			given = append(given, name)
		}
	}
	if len(given) > 1 {
		return usagef("give -%s or -%s, not both", given[0], given[1])
	}
	return nil
}

// whatIfRows returns how many rows of each list to show, or 0 for all.
func whatIfRows(cmd *cobra.Command, limit int) (int, error) {
	switch given := cmd.Flags().Changed; {
	case limit < 0:
		return 0, usagef("-limit is %d, and must be at least 0", limit)
	case given("limit"), given("verbose"):
		return limit, nil
	case given("json"), given("t"):
		return whatIfRecordRows, nil
	}
	return whatIfTableRows, nil
}

// fetchStart reads the cluster's state, less its secrets, and keeps it in memory only.
func (s *session) fetchStart() (whatif.Start, error) {
	body, err := s.client.Raw().Response(snapshotRoute+"?redact=true", s.query())
	if err != nil {
		return whatif.Start{}, err
	}
	defer body.Close()
	return whatif.ReadSnapshot(body)
}

func readStart(path string) (whatif.Start, error) {
	file, err := os.Open(path)
	if err != nil {
		return whatif.Start{}, err
	}
	defer file.Close()
	start, err := whatif.ReadSnapshot(file)
	if err != nil {
		return start, fmt.Errorf("%s: %w", path, err)
	}
	return start, nil
}
