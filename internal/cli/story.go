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

// earlierFailureOf keeps a second try that started nothing from passing for a success.
func (s *session) earlierFailureOf(failed []*api.AllocationListStub) error {
	story, _ := s.storyOf(failed)
	id := failed[0].JobID
	lines := append([]string{fmt.Sprintf("version %d of job %q has failed before, and nothing was started", failed[0].JobVersion, id)}, story...)
	return errorOfLines(append(lines, fmt.Sprintf("To run it again, change it, or first run `%s`", s.command("job stop "+id))))
}

// storyOf tells what happened to the first of some failed allocations, and where to learn more.
func (s *session) storyOf(failed []*api.AllocationListStub) (story []string, advice string) {
	alloc, task := failed[0], failingTask(failed[0])
	what := fmt.Sprintf("allocation %s (%s) on node %s", s.id(alloc.ID), alloc.Name, alloc.NodeName)
	switch slow := slowTask(alloc); {
	case task != "":
		story = []string{fmt.Sprintf("task %q failed in %s:", task, what)}
	case slow != "" && (isUnhealthy(alloc) || !hasEnded(alloc) && alloc.ClientStatus != api.AllocClientStatusUnknown):
		task, story = slow, []string{fmt.Sprintf("task %q did not prove healthy in %s:", slow, what)}
	default:
		story = []string{fmt.Sprintf("%s is not running: %s", what, cmp.Or(alloc.DesiredDescription, alloc.ClientDescription, alloc.ClientStatus))}
	}
	if state := alloc.TaskStates[task]; state != nil {
		story = append(story, lastEvents(state)...)
	}
	if len(failed) > 1 {
		story = append(story, words.Count(len(failed)-1, "other allocation")+" failed too")
	}
	return story, s.whereToLook(alloc, task)
}

// whereToLook names the command that says most about a task's trouble.
func (s *session) whereToLook(alloc *api.AllocationListStub, task string) string {
	if valueOf(alloc.TaskStates[task]).StartedAt.IsZero() {
		return fmt.Sprintf("See `drover alloc status %s`", s.id(alloc.ID))
	}
	return fmt.Sprintf("See its output with `drover alloc logs -stderr %s %s`", s.id(alloc.ID), task)
}

// waitsTold is what has been said of tasks that their templates keep from starting. Such a
// task has not failed, and with a mistyped variable it would wait in silence.
type waitsTold map[string]bool

func (told waitsTold) tell(s *session, allocs []*api.AllocationListStub) {
	for _, alloc := range allocs {
		for _, name := range sortedKeys(alloc.TaskStates) {
			news := waitText(name, valueOf(alloc.TaskStates[name]))
			if news != "" && !told[news] && len(told) < maxTroublesShown {
				told[news] = true
				s.newsf("%s", news)
			}
		}
	}
}

// waitText is empty unless a template keeps the task from starting.
func waitText(name string, task api.TaskState) string {
	if last := len(task.Events) - 1; task.State == taskPending && last >= 0 && task.Events[last].Type == "Template" {
		return fmt.Sprintf("Task %q cannot start yet: %s", name, eventText(task.Events[last]))
	}
	return ""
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
