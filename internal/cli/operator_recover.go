package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/hashicorp/raft"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/replica"
)

func (a *app) operatorRecover() *cobra.Command {
	cmd := &cobra.Command{
		Use: "recover -data-dir DIR [flags]", Short: "Recover from the loss of a quorum",
		Long: "Make a stopped server the only member of a new cluster, with all the data that it has.\n" +
			"Without -yes it only shows how far that server's log goes, so that survivors can be compared.",
		Example: "  drover operator raft recover -data-dir /var/lib/drover",
		Args:    takes(0, 0),
	}
	dir := cmd.Flags().String("data-dir", "", "`DIR` that the server's agent has as its data_dir")
	confirmed := cmd.Flags().Bool("yes", false, "recover, and not only show what that would do")
	a.receiptFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if *dir == "" {
			return usagef("-data-dir is required")
		}
		survivor, err := replica.OpenSurvivor(serverFolder(*dir))
		if err != nil {
			return err
		}
		a.receipt.Index = survivor.LastIndex
		a.printSurvivor(survivor)
		if *confirmed {
			err = a.recoverFrom(survivor)
		} else {
			a.out.Linef("Nothing has been changed. Run this on each survivor, and add -yes on the one with the highest last term and, of those, index.")
		}
		return errors.Join(err, survivor.Close())
	}
	return cmd
}

// serverFolder takes an agent's data folder, or an embedded server's.
func serverFolder(dir string) string {
	if _, err := os.Stat(filepath.Join(dir, "server")); err == nil {
		return filepath.Join(dir, "server")
	}
	return dir
}

func (a *app) printSurvivor(s *replica.Survivor) {
	fields := &output.Table{}
	fields.Field("Server ID", s.ServerID)
	fields.Field("Cluster ID", s.ClusterID)
	fields.Field("Last Term", s.LastTerm)
	fields.Field("Last Index", s.LastIndex)
	fields.Field("Last Write", timeText(s.LastWrite))
	a.out.Table(fields)
	a.out.Heading("Members")
	rows := output.NewTable("ID", "Address", "Voter", "After Recovery")
	for _, member := range s.Members {
		fate := "removed"
		if string(member.ID) == s.ServerID {
			fate = "the only member"
		}
		rows.Add(member.ID, member.Address, member.Suffrage == raft.Voter, fate)
	}
	a.out.Table(rows)
	a.out.Heading("What Recovery Does")
	a.out.Linef("This server becomes the only member of a new cluster, which refuses the others until their data directories are emptied.")
	a.out.Linef("Writes that never reached it are lost, even if they were acknowledged. Any in its log that were never acknowledged take effect.")
	if s.Interrupted {
		a.warn("an earlier recovery was interrupted, and the server will not start until one is finished")
	}
}

func (a *app) recoverFrom(s *replica.Survivor) error {
	cluster, err := s.Recover()
	if err == nil {
		a.receipt.ID = cluster
		a.out.Linef("Recovered as cluster %s. Start this server, and then the others on empty data directories, with retry_join naming it.", cluster)
	}
	return err
}
