//go:build unix

package agent_test

import (
	"testing"

	"github.com/drover-sched/drover/structs"
)

func TestAPortIsOnItsHostNetwork(t *testing.T) {
	c := newCluster(t)
	c.config.HostNetworks = map[string]string{"private": "127.0.0.9"}
	a := c.startAgent()
	job := shellJob(structs.JobTypeBatch, "echo $NOMAD_IP_web $NOMAD_IP_db")
	job.Groups[0].Network.Ports = []structs.Port{{Label: "web"}, {Label: "db", HostNetwork: "private"}}
	c.submit(job)
	c.expectEnd(c.follow(a, c.allocThat((*structs.Allocation).Finished)), "127.0.0.1 127.0.0.9\n")
}
