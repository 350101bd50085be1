package httpapi

import (
	"slices"

	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/structs"
)

// nodeRoutes are answered by a node. An agent without a server serves them for its own.
var nodeRoutes = []route{
	{get, "/v1/client/fs/logs/{id}", streamLogs},
	{get, "/v1/client/fs/ls/{id}", listFiles},
	{get, "/v1/client/fs/stat/{id}", statFile},
	{get, "/v1/client/fs/cat/{id}", readFile},
	{get, "/v1/client/fs/readat/{id}", readFile},
	{get, "/v1/client/fs/stream/{id}", streamFile},

	{get, "/v1/client/allocation/{id}/exec", execCommand},
	{put, "/v1/client/allocation/{id}/signal", signalAllocation},
	{put, "/v1/client/allocation/{id}/restart", restartAllocation},
	{get, "/v1/client/allocation/{id}/checks", readChecks},
	{get, "/v1/client/allocation/{id}/stats", readAllocationUsage},

	{get, "/v1/client/stats", readHostUsage},
	{get, "/v1/client/metadata", readNodeMeta},
	{put, "/v1/client/metadata", setNodeMeta},
	{put, "/v1/node/{id}/reconcile", reconcileNode},
}

func (r route) needsServer() bool {
	same := func(other route) bool { return other.pattern == r.pattern }
	return !slices.ContainsFunc(nodeRoutes, same) && !slices.ContainsFunc(monitoringRoutes, same)
}

// nodes goes through the server if there is one, even to the node in this
// process, so that every call takes the same way.
func (c *call) nodes() *remote.Nodes {
	if c.Server != nil {
		return remote.New(c.Server)
	}
	return remote.New(c.Agent)
}

// targetNode returns the node that the query names, or else this process's.
func (c *call) targetNode() (string, error) {
	switch id := c.query.Get("node_id"); {
	case id != "":
		return id, nil
	case c.Agent == nil:
		return "", structs.ErrInvalid.Withf("node_id: missing, and this agent is not a client; name a node")
	}
	return c.Agent.NodeID(), nil
}
