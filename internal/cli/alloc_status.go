package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
)

func (a *app) allocStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] ALLOC", Short: "Show an allocation, its ports, and its tasks' usage and events",
		Example: "  drover alloc status 5f3a",
		Args:    takes(1, 1),
	}
	format := addRecordFormat(cmd)
	acceptFlag(cmd, "stats")
	short := cmd.Flags().Bool("short", false, "show only the last event of each task")
	return a.remote(cmd, func(s *session, args []string) error {
		if *short && !format.forProgram() {
			return s.showAllocBriefly(args[0])
		}
		return s.showAlloc(args[0], format)
	})
}

func (s *session) showAllocBriefly(prefix string) error {
	s, alloc, err := s.findWholeAlloc(prefix)
	if err != nil {
		return err
	}
	s.out.Table(s.allocFields(alloc, nil))
	rows := output.NewTable("Task", "State", "Time", "Last Event", "Description")
	for _, name := range taskNames(&alloc.Allocation) {
		state := valueOf(alloc.TaskStates[name])
		if count := len(state.Events); count > 0 {
			last := state.Events[count-1]
			rows.Add(name, taskPhase(state), nanosText(last.Time), last.Type, eventText(last))
		} else {
			rows.Add(name, taskPhase(state), "", "", "")
		}
	}
	s.out.Heading("Tasks")
	s.out.Table(rows)
	return nil
}

func taskPhase(state api.TaskState) string {
	phase := cmp.Or(state.State, taskPending)
	if state.Failed {
		return words.Aside(phase, "failed")
	}
	return phase
}

func (s *session) showAlloc(prefix string, format recordFormat) error {
	s, alloc, err := s.findWholeAlloc(prefix)
	if err != nil {
		return err
	}
	if format.forProgram() {
		return format.printRecords(s.out, alloc.ForJSON())
	}
	// Only the victim records a preemption.
	neighbours, _, err := s.client.Nodes().Allocations(alloc.NodeID, s.query())
	if err != nil {
		return err
	}
	s.out.Table(s.allocFields(alloc, neighbours))
	usage := s.taskUsage(&alloc.Allocation)
	for _, name := range taskNames(&alloc.Allocation) {
		s.printTask(alloc, name, usage[name])
	}
	return nil
}

func (s *session) allocFields(alloc *wire.Allocation, neighbours []*api.Allocation) *output.Table {
	fields := &output.Table{}
	fields.Field("ID", alloc.ID)
	fields.Field("Name", alloc.Name)
	fields.Field("Namespace", alloc.Namespace)
	fields.Field("Job", alloc.JobID)
	fields.Field("Job Version", valueOf(valueOf(alloc.Job).Version))
	fields.Field("Node", words.Aside(s.id(alloc.NodeID), alloc.NodeName))
	fields.Field("Evaluation", s.id(alloc.EvalID))
	fields.Field("Desired", words.Aside(alloc.DesiredStatus, alloc.DesiredDescription))
	fields.Field("Status", words.Aside(alloc.ClientStatus, alloc.ClientDescription))
	fields.Field("Deployment", s.id(alloc.DeploymentID))
	if valueOf(alloc.DeploymentStatus).Canary {
		fields.Field("Canary", true)
	}
	if healthy := valueOf(alloc.DeploymentStatus).Healthy; healthy != nil {
		fields.Field("Healthy", *healthy)
	}
	fields.Field("Fallback", fallbackText(alloc.Fallback))
	fields.Field("Rebalance", s.moveText(alloc.MoveTo))
	fields.Field("Handover", handoverText(alloc.Handover))
	fields.Field("Budget", overrideText(alloc.Override))
	fields.Field("Replaces", s.id(alloc.PreviousAllocation))
	fields.Field("Replaced By", s.id(alloc.NextAllocation))
	fields.Field("Preempted By", s.id(alloc.PreemptedByAllocation))
	for _, other := range neighbours {
		if other.PreemptedByAllocation == alloc.ID {
			fields.Field("Preempted", words.Aside(s.id(other.ID), other.Name))
		}
	}
	fields.Field("Follow-up Evaluation", s.id(alloc.FollowupEvalID))
	fields.Field("Created", nanosText(alloc.CreateTime))
	fields.Field("Modified", nanosText(alloc.ModifyTime))
	for _, port := range portsOf(&alloc.Allocation) {
		fields.Field("Port "+port.Label, portAddr(port))
	}
	return fields
}

func (s *session) printTask(alloc *wire.Allocation, name string, usage *api.TaskResourceUsage) {
	state := valueOf(alloc.TaskStates[name])
	s.out.Heading("Task %q is %s", name, taskPhase(state))
	fields := &output.Table{}
	if held := valueOf(alloc.AllocatedResources).Tasks[name]; held != nil {
		fields.Field("Resources", fmt.Sprintf("%d MHz, %d MB", held.Cpu.CpuShares, held.Memory.MemoryMB))
	}
	for _, claim := range alloc.CustomResources {
		if claim.Task == name {
			fields.Field("Resource "+claim.Resource, words.Aside(strconv.Itoa(claim.Count), strings.Join(claim.IDs, ", ")))
		}
	}
	fields.Field("Using", taskUsageText(usage))
	fields.Field("Started", timeText(state.StartedAt))
	fields.Field("Finished", timeText(state.FinishedAt))
	fields.Field("Restarts", state.Restarts)
	s.out.Table(fields)
	events := output.NewTable("Time", "Event", "Description")
	for _, event := range slices.Backward(state.Events) {
		events.Add(nanosText(event.Time), event.Type, eventText(event))
	}
	s.out.Linef("")
	s.out.List(events, "No events yet")
}
