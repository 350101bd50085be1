package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
)

func (a *app) allocStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] ALLOC", Short: "Show an allocation, its ports, and its tasks' usage and events",
		Example: "  drover alloc status 5f3a",
		Args:    takes(1, 1),
	}
	asJSON := jsonFlag(cmd)
	acceptFlag(cmd, "stats")
	return a.remote(cmd, func(s *session, args []string) error { return s.showAlloc(args[0], *asJSON) })
}

func (s *session) showAlloc(prefix string, asJSON bool) error {
	s, alloc, err := s.findWholeAlloc(prefix)
	if err != nil {
		return err
	}
	if asJSON {
		return s.out.json(alloc.ForJSON())
	}
	// Only the victim records a preemption.
	neighbours, _, err := s.client.Nodes().Allocations(alloc.NodeID, s.query())
	if err != nil {
		return err
	}
	s.out.table(s.allocFields(alloc, neighbours))
	usage := s.taskUsage(&alloc.Allocation)
	for _, name := range taskNames(&alloc.Allocation) {
		s.printTask(alloc, name, usage[name])
	}
	return nil
}

func (s *session) allocFields(alloc *wire.Allocation, neighbours []*api.Allocation) *table {
	fields := &table{}
	fields.field("ID", alloc.ID)
	fields.field("Name", alloc.Name)
	fields.field("Namespace", alloc.Namespace)
	fields.field("Job", alloc.JobID)
	fields.field("Job Version", valueOf(valueOf(alloc.Job).Version))
	fields.field("Node", described(s.id(alloc.NodeID), alloc.NodeName))
	fields.field("Evaluation", s.id(alloc.EvalID))
	fields.field("Desired", described(alloc.DesiredStatus, alloc.DesiredDescription))
	fields.field("Status", described(alloc.ClientStatus, alloc.ClientDescription))
	fields.field("Deployment", s.id(alloc.DeploymentID))
	if valueOf(alloc.DeploymentStatus).Canary {
		fields.field("Canary", true)
	}
	if healthy := valueOf(alloc.DeploymentStatus).Healthy; healthy != nil {
		fields.field("Healthy", *healthy)
	}
	fields.field("Fallback", fallbackText(alloc.Fallback))
	fields.field("Rebalance", s.moveText(alloc.MoveTo))
	fields.field("Handover", handoverText(alloc.Handover))
	fields.field("Budget", overrideText(alloc.Override))
	fields.field("Replaces", s.id(alloc.PreviousAllocation))
	fields.field("Replaced By", s.id(alloc.NextAllocation))
	fields.field("Preempted By", s.id(alloc.PreemptedByAllocation))
	for _, other := range neighbours {
		if other.PreemptedByAllocation == alloc.ID {
			fields.field("Preempted", described(s.id(other.ID), other.Name))
		}
	}
	fields.field("Follow-up Evaluation", s.id(alloc.FollowupEvalID))
	fields.field("Created", nanosText(alloc.CreateTime))
	fields.field("Modified", nanosText(alloc.ModifyTime))
	for _, port := range portsOf(&alloc.Allocation) {
		fields.field("Port "+port.Label, portAddr(port))
	}
	return fields
}

func (s *session) printTask(alloc *wire.Allocation, name string, usage *api.TaskResourceUsage) {
	state := valueOf(alloc.TaskStates[name])
	phase := cmp.Or(state.State, taskPending)
	if state.Failed {
		phase = described(phase, "failed")
	}
	s.out.heading("Task %q is %s", name, phase)
	fields := &table{}
	if held := valueOf(alloc.AllocatedResources).Tasks[name]; held != nil {
		fields.field("Resources", fmt.Sprintf("%d MHz, %d MB", held.Cpu.CpuShares, held.Memory.MemoryMB))
	}
	for _, claim := range alloc.CustomResources {
		if claim.Task == name {
			fields.field("Resource "+claim.Resource, described(strconv.Itoa(claim.Count), strings.Join(claim.IDs, ", ")))
		}
	}
	fields.field("Using", taskUsageText(usage))
	fields.field("Started", timeText(state.StartedAt))
	fields.field("Finished", timeText(state.FinishedAt))
	fields.field("Restarts", state.Restarts)
	s.out.table(fields)
	events := newTable("Time", "Event", "Description")
	for _, event := range slices.Backward(state.Events) {
		events.add(nanosText(event.Time), event.Type, eventText(event))
	}
	s.out.linef("")
	s.out.list(events, "No events yet")
}
