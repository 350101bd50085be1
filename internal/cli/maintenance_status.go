package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func (a *app) maintenanceList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags]", Short: "List the windows that have yet to end",
		Example: "  drover maintenance list",
		Args:    takes(0, 0),
	}
	asJSON := jsonFlag(cmd)
	return a.remote(cmd, func(s *session, _ []string) error { return s.listWindows(*asJSON) })
}

func (s *session) listWindows(asJSON bool) error {
	var windows []*wire.Window
	if _, err := s.client.Raw().Query("/v1/maintenance", &windows, s.query()); err != nil {
		return err
	}
	if asJSON {
		return s.out.json(windows)
	}
	rows := newTable("Name", "Start", "End", "Nodes", "Accepted")
	for _, w := range windows {
		accepted := fmt.Sprintf("%d of %s", len(w.Offers)-len(w.Blocking()), plural(len(w.Offers), "job"))
		rows.add(w.Name, timeText(w.Start), timeText(timesOf(w).End()), modesText(w.Machines), accepted)
	}
	s.out.list(rows, "No maintenance windows")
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
	asJSON, monitor := jsonFlag(cmd), cmd.Flags().Bool("monitor", false, "follow the window until every node is down")
	return a.remote(cmd, func(s *session, args []string) error {
		switch {
		case *monitor && (*asJSON || len(args) == 0):
			return usagef("-monitor needs a window, and takes no -json")
		case *monitor:
			return s.followWindow(args[0])
		case len(args) == 0:
			return s.listWindows(*asJSON)
		}
		w, err := s.watchWindow(args[0]).next(0)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return s.out.json(w)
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
		s.out.heading("Work Left, on %d of %d Draining Nodes", mostNodes, len(draining))
	default:
		s.out.heading("Work Left")
	}
	s.out.list(s.allocTable(left), "None that you may read")
	return nil
}

func (s *session) printWindow(w *wire.Window) {
	fields := &table{}
	fields.field("Name", w.Name)
	fields.field("Start", timeText(w.Start))
	fields.field("End", cmp.Or(timeText(timesOf(w).End()), "when told to"))
	fields.field("Force", cmp.Or(timeText(timesOf(w).ForceTime()), "never"))
	s.out.table(fields)

	nodes := newTable("ID", "Name", "Mode")
	for _, machine := range byNodeName(w.Machines) {
		nodes.add(s.id(machine.NodeID), machine.NodeName, machine.Mode)
	}
	s.out.heading("Nodes")
	s.out.list(nodes, "Hidden, as the token lacks node:read")

	offers := newTable("Job", "Namespace", "Answer", "By", "Since", "Reason")
	for _, offer := range w.Offers {
		offers.add(offer.JobID, offer.Namespace, offer.Status, answererOf(offer), timeText(offer.Timestamp), offer.Reason)
	}
	s.out.heading("Offers")
	s.out.list(offers, "None")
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
	rows := newTable("Window", "Start", "Answer", "By", "Reason")
	for _, w := range windows {
		for _, offer := range w.Offers {
			if offer.JobID == jobID && offer.Namespace == s.namespace {
				rows.add(w.Name, timeText(w.Start), offer.Status, answererOf(offer), offer.Reason)
			}
		}
	}
	if len(*rows) > 1 {
		s.out.heading("Maintenance Offers")
		s.out.table(rows)
	}
}
