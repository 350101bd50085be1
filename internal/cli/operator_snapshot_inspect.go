package cli

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/backup/contents"
	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func (a *app) backupInspect() *cobra.Command {
	cmd := &cobra.Command{
		Use: "inspect [flags] FILE", Short: "Verify a saved state, and show what it holds",
		Long:    "Read a saved state as a restore would, and show what it holds. It needs no agent.",
		Example: "  drover operator snapshot inspect backup.snap",
		Args:    takes(1, 1),
	}
	format := addRecordFormat(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		st, meta, err := contents.Unpack(file)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		report := snapshotReport{meta.SnapshotInfo, meta.Size, meta.Redacted, countRecords(st)}
		return format.print(a.out, report, func() { a.printSnapshot(report) })
	}
	return cmd
}

type snapshotReport struct {
	structs.SnapshotInfo
	StateBytes int64
	Redacted   bool `json:",omitempty"`
	Counts     map[string]int
}

func (a *app) printSnapshot(report snapshotReport) {
	fields := &output.Table{}
	fields.Field("Format", report.FormatVersion)
	fields.Field("Index", report.Index)
	fields.Field("Taken", timeText(report.CreateTime))
	fields.Field("State Size", humanize.IBytes(uint64(report.StateBytes)))
	fields.Field("Keys Needed", cmp.Or(strings.Join(report.KeyIDs, ", "), "none"))
	if report.Redacted {
		fields.Field("Redacted", "yes, so it cannot be restored")
	}
	a.out.Table(fields)
	a.out.Heading("Records")
	rows := output.NewTable("Kind", "Count")
	for _, kind := range sortedKeys(report.Counts) {
		rows.Add(kind, report.Counts[kind])
	}
	a.out.Table(rows)
}

func countRecords(st *state.Snapshot) map[string]int {
	return map[string]int{
		"Namespaces":      countOf(st.Namespaces("")),
		"NodePools":       countOf(st.NodePools("")),
		"Nodes":           countOf(st.Nodes("")),
		"Jobs":            countOf(st.Jobs(structs.JobKey{})),
		"Allocations":     countOfPairs(st.Allocations("", 0)),
		"Evaluations":     countOfPairs(st.Evaluations("", 0)),
		"Deployments":     countOfPairs(st.Deployments("", 0)),
		"Variables":       countOf(st.Variables(structs.VariableKey{Namespace: "*"})),
		"Volumes":         countOf(st.Volumes("")),
		"VolumeSnapshots": countOf(st.VolumeSnapshots("")),
	}
}

func countOf[T any](records iter.Seq[T]) (count int) {
	for range records {
		count++
	}
	return count
}

func countOfPairs[K, V any](records iter.Seq2[K, V]) (count int) {
	for range records {
		count++
	}
	return count
}
