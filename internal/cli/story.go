package cli

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/words"
)

// failureOf is the error of a job whose allocations did not start.
func (s *session) failureOf(failed []*api.AllocationListStub) error {
	story, advice := s.storyOf(failed)
	return errorOfLines(append(story, fmt.Sprintf("%s, or end the job with `%s`", advice, s.command("job stop "+failed[0].JobID))))
}

// storyOf tells what happened to the first of some failed allocations, and where to learn more.
func (s *session) storyOf(failed []*api.AllocationListStub) (story []string, advice string) {
	alloc, task := failed[0], failingTask(failed[0])
	what := fmt.Sprintf("allocation %s (%s) on node %s", s.id(alloc.ID), alloc.Name, alloc.NodeName)
	advice = fmt.Sprintf("See `drover alloc status %s`", s.id(alloc.ID))
	switch slow := slowTask(alloc); {
	case task != "":
		story = []string{fmt.Sprintf("task %q failed in %s:", task, what)}
	case slow != "" && (isUnhealthy(alloc) || !hasEnded(alloc) && alloc.ClientStatus != api.AllocClientStatusUnknown):
		task, story = slow, []string{fmt.Sprintf("task %q did not prove healthy in %s:", slow, what)}
	default:
		story = []string{fmt.Sprintf("%s is not running: %s", what, cmp.Or(alloc.DesiredDescription, alloc.ClientDescription, alloc.ClientStatus))}
	}
	if state := alloc.TaskStates[task]; state != nil {
		if story = append(story, lastEvents(state)...); !state.StartedAt.IsZero() {
			advice = fmt.Sprintf("See its output with `drover alloc logs -stderr %s %s`", s.id(alloc.ID), task)
		}
	}
	if len(failed) > 1 {
		story = append(story, words.Count(len(failed)-1, "other allocation")+" failed too")
	}
	return story, advice
}

// slowTask names the likeliest reason that an allocation with no failed task is
// not healthy: the task that has restarted most or, among equals, started last.
func slowTask(alloc *api.AllocationListStub) (slowest string) {
	var worst api.TaskState
	for _, name := range sortedKeys(alloc.TaskStates) {
		task := valueOf(alloc.TaskStates[name])
		if slowest == "" || cmp.Or(cmp.Compare(task.Restarts, worst.Restarts), task.StartedAt.Compare(worst.StartedAt)) > 0 {
			slowest, worst = name, task
		}
	}
	return slowest
}

func lastEvents(task *api.TaskState) (lines []string) {
	const eventsShown = 4
	for _, event := range task.Events[max(0, len(task.Events)-eventsShown):] {
		lines = append(lines, fmt.Sprintf("  %s: %s", event.Type, eventText(event)))
	}
	return lines
}
