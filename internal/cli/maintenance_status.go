package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

func (a *app) maintenanceList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags]", Short: "List the windows that have yet to end",
		Example: "  drover maintenance list",
		Args:    takes(0, 0),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error { return s.listWindows(format) })
}

func (s *session) listWindows(format recordFormat) error {
	var windows []*wire.Window
	if _, err := s.client.Raw().Query("/v1/maintenance", &windows, s.query()); err != nil {
		return err
	}
	if format.forProgram() {
		return format.printRecords(s.out, windows)
	}
	rows := output.NewTable("Name", "Start", "End", "Nodes", "Accepted")
	for _, w := range windows {
		accepted := fmt.Sprintf("%d of %s", len(w.Offers)-len(w.Blocking()), words.Count(len(w.Offers), "job"))
		rows.Add(w.Name, timeText(w.Start), timeText(timesOf(w).End()), modesText(w.Machines), accepted)
	}
	s.out.List(rows, "No maintenance windows")
	return nil
}

func timesOf(w *wire.Window) *structs.WindowSpec {
	return &structs.WindowSpec{Start: w.Start, Duration: w.Duration, ForceAfter: w.ForceAfter}
}

// modesText returns a text such as "1 draining, 2 down".
func modesText(machines []structs.Machine) string {
	counts := map[structs.MachineMode]int{}
	for _, machine := range machines {
		counts[machine.Mode]++
	}
	var parts []string
	for _, mode := range []structs.MachineMode{structs.MachineScheduled, structs.MachineDraining, structs.MachineDown} {
		if counts[mode] > 0 {
			parts = append(parts, fmt.Sprint(counts[mode], " ", mode))
		}
	}
	return strings.Join(parts, ", ")
}

func (a *app) maintenanceStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] [WINDOW]", Short: "List windows, or show one with its nodes and its offers",
		Example: "  drover maintenance status kernel\n  drover maintenance status -monitor kernel",
		Args:    takes(0, 1),
	}
	format, monitor := addRecordFormat(cmd), cmd.Flags().Bool("monitor", false, "follow the window until every node is down")
	return a.remote(cmd, func(s *session, args []string) error {
		switch {
		case *monitor && (format.forProgram() || len(args) == 0):
			return usagef("-monitor needs a window, and takes no -json")
		case *monitor:
			return s.followWindow(args[0])
		case len(args) == 0:
			return s.listWindows(format)
		}
		w, err := s.watchWindow(args[0]).next(0)
		switch {
		case err != nil:
			return err
		case format.forProgram():
			return format.printRecords(s.out, w)
		}
		s.printWindow(w)
		return s.printWorkLeft(w)
	})
}

// printWorkLeft shows what no offer does: system work, and what has accepted but has yet to go.
func (s *session) printWorkLeft(w *wire.Window) error {
	const mostNodes = 10 // Each takes a request.
	draining := slices.DeleteFunc(byNodeName(w.Machines), func(m structs.Machine) bool { return m.Mode != structs.MachineDraining })
	var left []*api.AllocationListStub
	for _, machine := range draining[:min(len(draining), mostNodes)] {
		allocs, _, err := s.client.Nodes().Allocations(machine.NodeID, s.query())
		if err != nil {
			return err
		}
		for _, alloc := range slices.DeleteFunc(allocs, (*api.Allocation).ClientTerminalStatus) {
			left = append(left, alloc.Stub())
		}
	}
	switch {
	case len(draining) == 0:
		return nil
	case len(draining) > mostNodes:
		s.out.Heading("Work Left, on %d of %d Draining Nodes", mostNodes, len(draining))
	default:
		s.out.Heading("Work Left")
	}
	s.out.List(s.allocTable(left), "None that you may read")
	return nil
}

func (s *session) printWindow(w *wire.Window) {
	fields := &output.Table{}
	fields.Field("Name", w.Name)
	fields.Field("Start", timeText(w.Start))
	fields.Field("End", cmp.Or(timeText(timesOf(w).End()), "when told to"))
	fields.Field("Force", cmp.Or(timeText(timesOf(w).ForceTime()), "never"))
	s.out.Table(fields)

	nodes := output.NewTable("ID", "Name", "Mode")
	for _, machine := range byNodeName(w.Machines) {
		nodes.Add(s.id(machine.NodeID), machine.NodeName, machine.Mode)
	}
	s.out.Heading("Nodes")
	s.out.List(nodes, "Hidden, as the token lacks node:read")

	offers := output.NewTable("Job", "Namespace", "Answer", "By", "Since", "Reason")
	for _, offer := range w.Offers {
		offers.Add(offer.JobID, offer.Namespace, offer.Status, answererOf(offer), timeText(offer.Timestamp), offer.Reason)
	}
	s.out.Heading("Offers")
	s.out.List(offers, "None")
}

func byNodeName(machines []structs.Machine) []structs.Machine {
	return slices.SortedStableFunc(slices.Values(machines), func(a, b structs.Machine) int { return cmp.Compare(a.NodeName, b.NodeName) })
}

func answererOf(offer wire.Offer) string {
	if offer.Automatic {
		return "drover"
	}
	return "owner"
}

// printOffersTo adds to a job's status. A failure only costs the section.
func (s *session) printOffersTo(jobID string) {
	var windows []*wire.Window
	query := s.query()
	query.Filter = fmt.Sprintf("any Offers as offer { offer.JobID == %q }", jobID)
	_, _ = s.client.Raw().Query("/v1/maintenance", &windows, query)
	rows := output.NewTable("Window", "Start", "Answer", "By", "Reason")
	for _, w := range windows {
		for _, offer := range w.Offers {
			if offer.JobID == jobID && offer.Namespace == s.namespace {
				rows.Add(w.Name, timeText(w.Start), offer.Status, answererOf(offer), offer.Reason)
			}
		}
	}
	if rows.Len() > 0 {
		s.out.Heading("Maintenance Offers")
		s.out.Table(rows)
	}
}
