package httpapi_test

import (
	"fmt"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestTheOnlyRaftPeerIsTheLeader(t *testing.T) {
	c := newCluster(t)
	config, err := c.Operator().RaftGetConfiguration(nil)
	must.NoError(t, err)
	leader, err := c.Status().Leader()
	must.NoError(t, err)
	must.Len(t, 1, config.Servers)
	must.Eq(t, leader, config.Servers[0].Address)
	must.True(t, config.Servers[0].Leader && config.Servers[0].Voter)
}

func TestScalingEventsAreTheChangesOfCount(t *testing.T) {
	c := newCluster(t, "n1")
	batch := func(j *structs.Job) { j.Type = structs.JobTypeBatch }
	c.run(job("web", 2, batch))
	for _, count := range []int{3, 3, 0} {
		c.await(got(c.Jobs().Scale("web", "app", &count, "", false, nil, nil))(t).EvalID)
	}
	c.run(job("web", 0, batch, func(j *structs.Job) { j.Priority = 60 }))
	last := c.run(job("web", 1, batch))

	events := got(c.Jobs().ScaleStatus("web", nil))(t).TaskGroups["app"].Events
	var changes []string
	for _, event := range events {
		changes = append(changes, fmt.Sprintf("%d to %d, %s", event.PreviousCount, *event.Count, event.Message))
	}
	must.Eq(t, []string{
		"0 to 1, set by version 4 of the job", "3 to 0, set by version 2 of the job", "2 to 3, set by version 1 of the job",
	}, changes)
	must.Eq(t, last.JobModifyIndex, events[0].CreateIndex)
	must.Eq(t, *got(c.Jobs().Info("web", nil))(t).SubmitTime, int64(events[0].Time))
}
