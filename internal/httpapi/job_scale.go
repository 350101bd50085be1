package httpapi

import (
	"fmt"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func readJobScale(c *call) error {
	st, job, err := c.readJob()
	if err != nil {
		return err
	}
	key := job.Key()
	status, versions := wire.FromScale(job, st.JobAllocations(key)), st.JobHistory(key)
	for name, group := range status.TaskGroups {
		group.Events = scalingEvents(versions, name)
		status.TaskGroups[name] = group
	}
	return c.reply(status)
}

// scalingEvents lists the changes of a group's count, however they were asked
// for. They are read from the job's versions, and so are kept as long as those.
func scalingEvents(newestFirst []structs.JobVersion, group string) (events []api.ScalingEvent) {
	for i := range newestFirst[1:] {
		newer, older := newestFirst[i].Job, newestFirst[i+1].Job
		before, after := older.Group(group), newer.Group(group)
		// Across versions that are forgotten, there is no telling when the count changed.
		if newer.Version != older.Version+1 || before == nil || after == nil || before.Count == after.Count {
			continue
		}
		events = append(events, api.ScalingEvent{
			Count: new(int64(after.Count)), PreviousCount: int64(before.Count),
			Message: fmt.Sprintf("set by version %d of the job", newer.Version),
			Time:    uint64(newer.SubmitTime.UnixNano()), CreateIndex: newer.ModifyIndex,
		})
	}
	return events
}
