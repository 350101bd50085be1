package cli

import (
	"cmp"
	"slices"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/outcome"
)

// receipt is what -json prints for a command that changes something. The command
// fills in each ID as it learns it, so a failure still names what was changed.
type receipt struct {
	Command  string
	ExitCode int
	Error    string `json:",omitempty"`

	Namespace    string          `json:",omitempty"`
	JobID        string          `json:",omitempty"`
	Outcome      outcome.Outcome `json:",omitempty"` // of the job, after -wait
	EvalID       string          `json:",omitempty"`
	DeploymentID string          `json:",omitempty"`
	AllocID      string          `json:",omitempty"`
	NodeID       string          `json:",omitempty"`
	VolumeID     string          `json:",omitempty"`
	ID           string          `json:",omitempty"` // of any other kind of record
	Name         string          `json:",omitempty"` // of a record that goes by one
	Files        []string        `json:",omitempty"` // that were written
	Index        uint64          `json:",omitempty"` // of a snapshot

	to *output.Printer // nil unless it was asked for
}

// receiptFlag gives -json to a command that changes something. Its account for people then goes
// to standard error. With any of the other flags, the command prints JSON of its own instead.
func (a *app) receiptFlag(cmd *cobra.Command, unless ...string) *bool {
	asJSON := cmd.Flags().Bool("json", false, "print what was done as JSON, and all else on standard error")
	isSet := func(name string) bool { return cmd.Flags().Lookup(name).Value.String() == "true" }
	cmd.PreRun = func(*cobra.Command, []string) {
		if *asJSON && !slices.ContainsFunc(unless, isSet) {
			a.receipt, a.out = receipt{Command: commandName(cmd), to: a.out}, a.err
		}
	}
	return asJSON
}

// issue prints the receipt, if it was asked for, and starts the next.
func (r *receipt) issue() (err error) {
	if r.to != nil {
		err = r.to.JSON(r)
	}
	*r = receipt{Command: r.Command, to: r.to}
	return err
}

// noteJob puts a job of the session's namespace on the receipt.
func (s *session) noteJob(id string) {
	s.receipt.Namespace, s.receipt.JobID = cmp.Or(s.namespace, api.DefaultNamespace), id
}

func (s *session) noteAlloc(alloc *api.Allocation) {
	s.noteJob(alloc.JobID)
	s.receipt.AllocID, s.receipt.NodeID = alloc.ID, alloc.NodeID
}
