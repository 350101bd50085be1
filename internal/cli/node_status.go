package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
)

func (a *app) nodeStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] [NODE]", Short: "List nodes, or show one with its allocations",
		Long:    "List nodes, or show one, given its name or the start of its ID. -verbose adds its attributes.",
		Example: "  drover node status\n  drover node status -verbose 5f3a",
		Args:    takes(0, 1),
	}
	format, self := addRecordFormat(cmd), selfFlag(cmd)
	page := addPaging(cmd)
	var columns nodeColumns
	cmd.Flags().BoolVar(&columns.quiet, "quiet", false, "list only the whole IDs")
	cmd.Flags().BoolVar(&columns.allocs, "allocs", false, "list how many allocations run on each")
	cmd.Flags().BoolVar(&columns.os, "os", false, "list the operating system of each")
	short := cmd.Flags().Bool("short", false, "show one node without its resources, allocations and metadata")
	acceptFlag(cmd, "stats")
	return a.remote(cmd, func(s *session, args []string) error {
		if columns.quiet && (format.forProgram() || len(args) > 0 || *self) {
			return usagef("-quiet lists the IDs of nodes, so it goes with none of a node, -self, -json and -t")
		}
		if len(args) == 0 && !*self {
			return s.listNodesWith(columns, "/v1/nodes?os="+strconv.FormatBool(columns.os), page, format)
		}
		name, err := s.nodeArgument(args, *self)
		if err != nil {
			return err
		}
		if *short && !format.forProgram() {
			return s.showNodeBriefly(name)
		}
		return s.showNode(name, format)
	})
}

func selfFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("self", false, "mean the node of the agent that is asked")
}

// nodeArgument returns the node that a command names, itself or with -self.
func (s *session) nodeArgument(args []string, self bool) (string, error) {
	if self == (len(args) > 0) {
		return "", usagef("give either a node or -self")
	}
	if !self {
		return args[0], nil
	}
	var agent api.AgentSelf
	if _, err := s.client.Raw().Query("/v1/agent/self", &agent, s.query()); err != nil {
		return "", err
	}
	if id := agent.Stats["client"]["node_id"]; id != "" {
		return id, nil
	}
	return "", errors.New("this agent is not a client; name one of the nodes that `drover node status` lists")
}

// nodeColumns are the flags that change what a list of nodes shows.
type nodeColumns struct{ quiet, allocs, os bool }

func (s *session) listNodes(route string, page *paging, format recordFormat) error {
	return s.listNodesWith(nodeColumns{}, route, page, format)
}

func (s *session) listNodesWith(columns nodeColumns, route string, page *paging, format recordFormat) error {
	query := page.query(s)
	nodes, meta, err := reader[[]*wire.NodeStub](s, route)(query)
	if err != nil {
		return err
	}
	defer s.offerNextPage(meta)
	slices.SortStableFunc(nodes, func(a, b *wire.NodeStub) int { return cmp.Compare(b.CreateIndex, a.CreateIndex) })
	if format.forProgram() {
		return format.printRecords(s.out, nodes)
	}
	if columns.quiet {
		for _, node := range nodes {
			s.out.Linef("%s", node.ID)
		}
		return nil
	}
	rows, err := s.nodeTable(nodes, columns)
	if err == nil {
		s.out.List(rows, noneFor(query, "No nodes. Add one with `drover agent -client -servers HOST -data-dir DIR`."))
	}
	return err
}

func (s *session) nodeTable(nodes []*wire.NodeStub, columns nodeColumns) (*output.Table, error) {
	labels := []string{"ID", "Name", "Pool", "Datacenter", "Class", "Drain", "Eligibility", "Status"}
	if columns.os {
		labels = append(labels, "OS")
	}
	if columns.allocs {
		labels = append(labels, "Running Allocs")
	}
	rows := output.NewTable(labels...)
	for _, node := range nodes {
		status := node.Status
		if node.Maintenance != nil {
			status = words.Aside(status, "maintenance: "+maintenanceText(node.Maintenance))
		}
		cells := []any{s.id(node.ID), node.Name, node.NodePool, node.Datacenter, node.NodeClass, node.Drain, node.SchedulingEligibility, status}
		if columns.os {
			cells = append(cells, node.Attributes["os.name"])
		}
		if columns.allocs {
			allocs, _, err := s.client.Nodes().Allocations(node.ID, s.query())
			if err != nil {
				return nil, err
			}
			cells = append(cells, len(slices.DeleteFunc(allocs, func(a *api.Allocation) bool { return a.ClientStatus != api.AllocClientStatusRunning })))
		}
		rows.Add(cells...)
	}
	return rows, nil
}

func (s *session) findWholeNode(name string) (*wire.Node, error) {
	stub, err := s.findNode(name)
	if err != nil {
		return nil, err
	}
	node := new(wire.Node)
	_, err = s.client.Raw().Query("/v1/node/"+url.PathEscape(stub.ID), node, s.query())
	return node, err
}

func (s *session) showNodeBriefly(name string) error {
	node, err := s.findWholeNode(name)
	if err == nil {
		s.out.Table(nodeFields(node))
	}
	return err
}

func (s *session) showNode(name string, format recordFormat) error {
	node, err := s.findWholeNode(name)
	if err != nil {
		return err
	}
	if format.forProgram() {
		return format.printRecords(s.out, node)
	}
	var allocs []*wire.Allocation
	if _, err := s.client.Raw().Query("/v1/node/"+url.PathEscape(node.ID)+"/allocations", &allocs, s.query()); err != nil {
		return err
	}
	s.out.Table(nodeFields(node))
	s.out.Heading("Allocated Resources")
	s.out.Table(usageTable(node, allocs))
	if custom := customTable(node, allocs); custom.Len() > 0 {
		s.out.Heading("Custom Resources")
		s.out.Table(custom)
	}
	s.printHostUsage(&node.Node)
	var stubs []*api.AllocationListStub
	for _, alloc := range allocs {
		stubs = append(stubs, alloc.Stub())
	}
	s.out.Heading("Allocations")
	s.out.List(s.allocTable(stubs), "None")
	if len(node.Meta) > 0 {
		s.out.Heading("Meta")
		s.out.Table(output.Fields(node.Meta))
	}
	if s.verbose {
		s.out.Heading("Attributes")
		s.out.Table(output.Fields(node.Attributes))
	}
	return nil
}

func maintenanceText(m *wire.NodeMaintenance) string {
	if m == nil {
		return ""
	}
	return fmt.Sprintf("%s in window %s", m.Mode, m.Window)
}

func nodeFields(node *wire.Node) *output.Table {
	var drivers []string
	for _, name := range sortedKeys(node.Drivers) {
		if valueOf(node.Drivers[name]).Healthy {
			drivers = append(drivers, name)
		}
	}
	fields := &output.Table{}
	fields.Field("ID", node.ID)
	fields.Field("Name", node.Name)
	fields.Field("Pool", node.NodePool)
	fields.Field("Datacenter", node.Datacenter)
	fields.Field("Class", node.NodeClass)
	fields.Field("Address", node.HTTPAddr)
	fields.Field("Eligibility", node.SchedulingEligibility)
	fields.Field("Status", words.Aside(node.Status, node.StatusDescription))
	if node.Status == api.NodeStatusDisconnected {
		fields.Field("Disconnected Since", timeText(time.Unix(node.StatusUpdatedAt, 0)))
	}
	addDrainFields(fields, &node.Node)
	fields.Field("Maintenance", maintenanceText(node.Maintenance))
	fields.Field("Drivers", cmp.Or(strings.Join(drivers, ", "), "none enabled"))
	fields.Field("Host Volumes", strings.Join(sortedKeys(node.HostVolumes), ", "))
	return fields
}

func addDrainFields(fields *output.Table, node *api.Node) {
	last := valueOf(node.LastDrain)
	if drain := node.DrainStrategy; drain != nil {
		fields.Field("Drain", "under way since "+timeText(drain.StartedAt))
		fields.Field("Drain Deadline", cmp.Or(timeText(drain.ForceDeadline), "none"))
		fields.Field("Drain Ignores System Jobs", drain.IgnoreSystemJobs)
	} else if last.Status != "" {
		fields.Field("Last Drain", fmt.Sprintf("%s at %s", last.Status, timeText(last.UpdatedAt)))
	}
	for _, key := range sortedKeys(last.Meta) {
		fields.Field("Drain Meta", key+": "+last.Meta[key])
	}
}

// usageTable compares what allocations hold with what the node offers them.
func usageTable(node *wire.Node, allocs []*wire.Allocation) *output.Table {
	var cpu, memory, disk int
	for _, alloc := range allocs {
		// The sum of its tasks would miss what it holds for a version to fall back to.
		if held := alloc.Resources; held != nil && !alloc.ClientTerminalStatus() { //nolint:staticcheck // Only this field has the total.
			cpu, memory, disk = cpu+valueOf(held.CPU), memory+valueOf(held.MemoryMB), disk+valueOf(held.DiskMB)
		}
	}
	total, reserved := node.NodeResources, valueOf(node.ReservedResources)
	rows := output.NewTable("CPU", "Memory", "Disk")
	rows.Add(
		fmt.Sprintf("%d/%d MHz", cpu, total.Cpu.CpuShares-int64(reserved.Cpu.CpuShares)),
		fmt.Sprintf("%d/%d MB", memory, total.Memory.MemoryMB-int64(reserved.Memory.MemoryMB)),
		fmt.Sprintf("%d/%d MB", disk, total.Disk.DiskMB-int64(reserved.Disk.DiskMB)))
	return rows
}

// customTable also lists what is held of resources that the node does not declare, which plug-ins count.
func customTable(node *wire.Node, allocs []*wire.Allocation) *output.Table {
	held := map[string]int{}
	for name := range node.NodeResources.Custom {
		held[name] = 0
	}
	for _, alloc := range allocs {
		for _, claim := range alloc.CustomResources {
			if !alloc.ClientTerminalStatus() {
				held[claim.Resource] += claim.Count
			}
		}
	}
	rows := output.NewTable("Resource", "Allocated", "Capacity")
	for _, name := range sortedKeys(held) {
		if capacity, declared := node.NodeResources.Custom[name]; declared {
			rows.Add(name, held[name], capacity)
		} else {
			rows.Add(name, held[name], "")
		}
	}
	return rows
}
