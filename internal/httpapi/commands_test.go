package httpapi_test

import (
	"io"
	"strings"
	"testing"

	"github.com/shoenig/test"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/cli"
	"github.com/drover-sched/drover/internal/httpapi"
)

// commands names, for each command, the routes whose work it offers.
var commands = map[string]string{
	"job status":         "GET /v1/jobs, GET /v1/job/{id}/summary, GET /v1/job/{id}/evaluations",
	"job run":            "PUT /v1/jobs, PUT /v1/job/{id}, PUT /v1/jobs/parse",
	"job validate":       "PUT /v1/validate/job",
	"job inspect":        "GET /v1/job/{id}, GET /v1/job/{id}/submission",
	"job stop":           "DELETE /v1/job/{id}",
	"job plan":           "PUT /v1/job/{id}/plan",
	"job scale":          "PUT /v1/job/{id}/scale",
	"job scaling-events": "GET /v1/job/{id}/scale",
	"job eval":           "PUT /v1/job/{id}/evaluate",
	"job revert":         "PUT /v1/job/{id}/revert",
	"job stable":         "PUT /v1/job/{id}/stable",
	"job dispatch":       "PUT /v1/job/{id}/dispatch, PUT /v1/job/{id}/dispatch/payload",
	"job periodic force": "PUT /v1/job/{id}/periodic/force",
	"job history":        "GET /v1/job/{id}/versions",
	"job allocs":         "GET /v1/job/{id}/allocations",
	"job deployments":    "GET /v1/job/{id}/deployments, GET /v1/job/{id}/deployment",
	"job wait":           "GET /v1/job/{id}/verdict",
	"job describe":       "GET /v1/job/{id}/describe",
	"job explain":        "GET /v1/job/{id}/explain, PUT /v1/job/{id}/explain",
	"job services":       "GET /v1/job/{id}/services",

	"eval list":   "GET /v1/evaluations, GET /v1/evaluations/count",
	"eval status": "GET /v1/evaluation/{id}, GET /v1/evaluation/{id}/allocations",

	"alloc list":     "GET /v1/allocations",
	"alloc status":   "GET /v1/allocation/{id}, GET /v1/client/allocation/{id}/stats",
	"alloc stop":     "PUT /v1/allocation/{id}/stop",
	"alloc explain":  "GET /v1/allocation/{id}/explain",
	"alloc services": "GET /v1/allocation/{id}/services",
	"alloc logs":     "GET /v1/client/fs/logs/{id}",
	"alloc fs":       "GET /v1/client/fs/ls/{id}, GET /v1/client/fs/stat/{id}, GET /v1/client/fs/cat/{id}, GET /v1/client/fs/readat/{id}, GET /v1/client/fs/stream/{id}",
	"alloc exec":     "GET /v1/client/allocation/{id}/exec",
	"alloc signal":   "PUT /v1/client/allocation/{id}/signal",
	"alloc restart":  "PUT /v1/client/allocation/{id}/restart",
	"alloc checks":   "GET /v1/client/allocation/{id}/checks",

	"deployment list":       "GET /v1/deployments",
	"deployment status":     "GET /v1/deployment/{id}, GET /v1/deployment/allocations/{id}",
	"deployment promote":    "PUT /v1/deployment/promote/{id}",
	"deployment pause":      "PUT /v1/deployment/pause/{id}",
	"deployment fail":       "PUT /v1/deployment/fail/{id}",
	"deployment set-health": "PUT /v1/deployment/allocation-health/{id}",

	"node status":      "GET /v1/nodes, GET /v1/node/{id}, GET /v1/node/{id}/allocations, GET /v1/client/stats",
	"node eligibility": "PUT /v1/node/{id}/eligibility",
	"node drain":       "PUT /v1/node/{id}/drain",
	"node purge":       "PUT /v1/node/{id}/purge",
	"node reconcile":   "PUT /v1/node/{id}/reconcile",
	"node meta read":   "GET /v1/client/metadata",
	"node meta apply":  "PUT /v1/client/metadata",
	"node pool list":   "GET /v1/node/pools",
	"node pool info":   "GET /v1/node/pool/{id}",
	"node pool apply":  "PUT /v1/node/pools, PUT /v1/node/pool/{id}",
	"node pool delete": "DELETE /v1/node/pool/{id}",
	"node pool nodes":  "GET /v1/node/pool/{id}/nodes",
	"node pool jobs":   "GET /v1/node/pool/{id}/jobs",

	"maintenance list":   "GET /v1/maintenance",
	"maintenance status": "GET /v1/maintenance/{id}",
	"maintenance create": "PUT /v1/maintenance/{id}, PUT /v1/maintenance/{id}/plan",
	"maintenance end":    "DELETE /v1/maintenance/{id}",
	"maintenance accept": "PUT /v1/maintenance/{id}/respond",

	"namespace list":   "GET /v1/namespaces",
	"namespace status": "GET /v1/namespace/{id}, GET /v1/namespace/{id}/usage",
	"namespace apply":  "PUT /v1/namespace, PUT /v1/namespace/{id}",
	"namespace delete": "DELETE /v1/namespace/{id}",

	"var list":     "GET /v1/vars",
	"var get":      "GET /v1/var/{id}",
	"var put":      "PUT /v1/var/{id}",
	"var purge":    "DELETE /v1/var/{id}",
	"service list": "GET /v1/services",
	"service info": "GET /v1/service/{id}",

	"volume list":             "GET /v1/volumes",
	"volume create":           "PUT /v1/volume/host/create",
	"volume register":         "PUT /v1/volume/host/register",
	"volume status":           "GET /v1/volume/host/{id}",
	"volume delete":           "DELETE /v1/volume/host/{id}",
	"volume snapshot create":  "PUT /v1/volume/host/{id}/snapshot",
	"volume snapshot list":    "GET /v1/volumes/host/snapshots, GET /v1/volumes/host/snapshot/{id}",
	"volume snapshot delete":  "DELETE /v1/volumes/host/snapshot/{id}",
	"volume snapshot restore": "PUT /v1/volumes/host/snapshot/{id}/restore",
	"volume claim list":       "GET /v1/volumes/claims",
	"volume claim delete":     "DELETE /v1/volumes/claim/{id}",

	"queue":        "GET /v1/queue",
	"rebalance":    "PUT /v1/operator/rebalance",
	"status":       "PUT /v1/search",
	"event stream": "GET /v1/event/stream",
	"system gc":    "PUT /v1/system/gc",
	"agent-info":   "GET /v1/agent/self, GET /v1/agent/health, GET /v1/agent/live, GET /v1/regions, GET /v1/status/leader",

	"server members":                    "GET /v1/agent/members",
	"server join":                       "PUT /v1/agent/join",
	"server leave":                      "PUT /v1/agent/leave",
	"server force-leave":                "PUT /v1/agent/force-leave",
	"operator raft list-peers":          "GET /v1/operator/raft/configuration, GET /v1/status/peers",
	"operator raft remove-peer":         "DELETE /v1/operator/raft/peer",
	"operator raft transfer-leadership": "PUT /v1/operator/raft/transfer-leadership",
	"operator autopilot health":         "GET /v1/operator/autopilot/health",
	"operator scheduler get-config":     "GET /v1/operator/scheduler/configuration",
	"operator scheduler set-config":     "PUT /v1/operator/scheduler/configuration",
	"operator snapshot save":            "GET /v1/operator/snapshot, GET /v1/operator/snapshot/keyring",
	"operator snapshot restore":         "PUT /v1/operator/snapshot",
	"operator metrics":                  "GET /v1/metrics",
	"operator profile":                  "GET /v1/agent/pprof/{id}",

	"acl bootstrap":     "PUT /v1/acl/bootstrap",
	"acl policy list":   "GET /v1/acl/policies",
	"acl policy self":   "GET /v1/acl/policy/self",
	"acl policy info":   "GET /v1/acl/policy/{id}",
	"acl policy apply":  "PUT /v1/acl/policy/{id}",
	"acl policy delete": "DELETE /v1/acl/policy/{id}",
	"acl token list":    "GET /v1/acl/tokens",
	"acl token create":  "PUT /v1/acl/token",
	"acl token self":    "GET /v1/acl/token/self",
	"acl token info":    "GET /v1/acl/token/{id}",
	"acl token update":  "PUT /v1/acl/token/{id}",
	"acl token delete":  "DELETE /v1/acl/token/{id}",
	"acl role list":     "GET /v1/acl/roles",
	"acl role create":   "PUT /v1/acl/role",
	"acl role info":     "GET /v1/acl/role/name/{id}, GET /v1/acl/role/{id}",
	"acl role update":   "PUT /v1/acl/role/{id}",
	"acl role delete":   "DELETE /v1/acl/role/{id}",
}

// withoutCommand names, for each reason, the routes that need none.
var withoutCommand = map[string]string{
	"only a node speaks the node protocol": "PUT /v1/node/{id}/register, PUT /v1/node/{id}/heartbeat, PUT /v1/node/{id}/allocations, " +
		"GET /v1/node/{id}/volumes, PUT /v1/node/{id}/volumes",
	"it only refuses what drover lacks": "GET /v1/job/{id}/action, PUT /v1/job/{id}/tag, DELETE /v1/job/{id}/tag, DELETE /v1/service/{id}, " +
		"PUT /v1/volume/csi/{id}, DELETE /v1/volume/csi/{id}",
	"it does nothing, as a summary always equals a recount": "PUT /v1/system/reconcile/summaries",
}

func TestEveryRouteHasACommandOrAReason(t *testing.T) {
	unclaimed, _ := httpapi.Endpoints()
	for _, claims := range []map[string]string{commands, withoutCommand} {
		for _, routes := range claims {
			for route := range strings.SplitSeq(routes, ", ") {
				test.MapContainsKey(t, unclaimed, route, test.Sprint(route, " is no route, or is listed twice"))
				delete(unclaimed, route)
			}
		}
	}
	must.MapEmpty(t, unclaimed, must.Sprint("these have no command: ", unclaimed))

	for command := range commands {
		var help strings.Builder
		code := cli.Run(t.Context(), cli.Process{Args: strings.Fields("help " + command), Stdout: &help, Stderr: io.Discard})
		must.Zero(t, code, must.Sprint(command))
		must.StrContains(t, help.String(), "Usage:\n  drover "+command+" ")
		must.StrNotContains(t, help.String(), "\nCommands:\n")
	}
}
