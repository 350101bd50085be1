package diagnose

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// addEvents reads the job's part of the event stream from an index up to the present.
func (r *reporter) addEvents(ctx context.Context, cluster Cluster, after uint64) {
	id := []string{r.Job.ID}
	filter := structs.EventFilter{Namespace: r.Job.Namespace, Topics: map[structs.EventTopic][]string{
		structs.TopicJob: id, structs.TopicAllocation: id, structs.TopicDeployment: id, structs.TopicService: id,
	}}
	var all []diagnosis.Event
	var skipped uint64
	_, now, err := cluster.Events(ctx, filter, structs.Wait{})
	for after = max(1, after); err == nil && after < now; {
		var events []structs.Event
		var next uint64
		// The timeout only ends a read that finds nothing.
		events, next, err = cluster.Events(ctx, filter, structs.Wait{After: after, Timeout: time.Millisecond})
		if errors.Is(err, structs.ErrConflict) { // They are no longer kept, and a client is not told which are.
			next, err = after+(now-after+3)/4, nil
			skipped = next
		}
		for _, event := range events {
			all = append(all, diagnosis.Event{Index: event.Index, Type: event.Type, Summary: summaryOf(event)})
		}
		after = next
	}
	if skipped > 0 {
		r.gapf("events up to index %d, as the server keeps only the latest", skipped)
	}
	if err != nil {
		r.gapf("events: %v", err)
	}
	r.Events = latest(r, all, maxEvents, "event")
}

func summaryOf(event structs.Event) string {
	switch {
	case event.Job != nil:
		return fmt.Sprintf("version %d", event.Job.Version)
	case event.Deployment != nil:
		return rollout(event.Deployment).Message
	case event.Service != nil:
		return fmt.Sprintf("service %q of %s: %s", event.Service.Name, words.ShortID(event.Service.AllocID), event.Service.Status())
	case event.Allocation != nil:
		return allocationOf(event.Allocation).String()
	}
	return ""
}
