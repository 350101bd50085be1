//go:build linux

package faults

import (
	"context"
	"testing"
	"time"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/structs"
)

// These tests stage what the schedule meets only in a long run.

// A node waits less long for its heartbeat's answer than a server holds it for a leader.
func TestAnImpatientCallerLeavesAServerThatCannotReachTheLeader(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 3, 0)
	cutOff := c.ranked()[follower]
	user := client.New(client.Config{Servers: []string{cutOff.address}})
	defer user.Close()
	put := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		_, err := user.PutNamespace(ctx, structs.Namespace{Name: "a"})
		return err
	}
	c.eventually("the caller has learned of the other servers", put)
	defer firewall.inflict(c, cutOff)()
	c.eventually("a write is acknowledged", put)
}
