package httpapi_test

import (
	"context"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/acl/acltest"
	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

const (
	anyone, tokens, readers = acltest.Anyone, acltest.Tokens, acltest.Readers
	reader, owner, managers = acltest.Reader, acltest.Owner, acltest.Managers
	onlyTheNode             = managers
)

// trial is some routes, what is sent to them, and who is let in.
type trial struct {
	allowed  acltest.Who
	id, body string
	routes   string // between commas
}

func trials(t *testing.T, w *acltest.World) []trial {
	const name = acltest.Name
	job := `{"Job":` + encoded(t, apijob.FromJob(w.Job)) + `}`
	return []trial{
		{anyone, "", "", `GET /v1/agent/health, GET /v1/agent/live, GET /v1/regions, GET /v1/status/leader, GET /v1/status/peers, PUT /v1/acl/bootstrap`},

		{readers, "", "", `GET /v1/jobs, GET /v1/allocations, GET /v1/evaluations, GET /v1/evaluations/count, GET /v1/deployments,
			GET /v1/services, GET /v1/volumes, GET /v1/volumes/claims, GET /v1/volumes/host/snapshots, GET /v1/event/stream`},
		{tokens, name, "", `GET /v1/jobs?namespace=*, GET /v1/allocations?namespace=*, GET /v1/evaluations?namespace=*,
			GET /v1/deployments?namespace=*, GET /v1/services?namespace=*, GET /v1/service/{id}?namespace=*, GET /v1/volumes?namespace=*,
			GET /v1/volumes/claims?namespace=*, GET /v1/volumes/host/snapshots?namespace=*, GET /v1/vars, GET /v1/vars?namespace=*,
			GET /v1/namespaces, GET /v1/node/pools, PUT /v1/volume/csi/{id}, DELETE /v1/volume/csi/{id}`},
		{tokens, "", `{}`, `PUT /v1/search, PUT /v1/search?namespace=*`},

		{readers, name, job, `PUT /v1/validate/job`},
		{readers, name, `{"JobHCL":"job \"a\" {}"}`, `PUT /v1/jobs/parse`},
		{readers, name, "", `GET /v1/job/{id}, GET /v1/job/{id}/scale, GET /v1/job/{id}/versions, GET /v1/job/{id}/submission,
			GET /v1/job/{id}/summary, GET /v1/job/{id}/allocations, GET /v1/job/{id}/evaluations, GET /v1/job/{id}/deployments,
			GET /v1/job/{id}/deployment, GET /v1/job/{id}/services, GET /v1/job/{id}/action, GET /v1/service/{id}, GET /v1/var/{id}`},
		{readers, name, "", `GET /v1/job/{id}/explain, GET /v1/job/{id}/verdict, GET /v1/job/{id}/describe?log_bytes=0`},
		{readers, "default", "", `GET /v1/queue, GET /v1/namespace/{id}/usage`},
		{tokens, "", "", `GET /v1/queue?namespace=*`},
		{owner, "", `{"JobID":"` + name + `"}`, `PUT /v1/operator/rebalance`},
		{managers, "", `{"DryRun":true}`, `PUT /v1/operator/rebalance, PUT /v1/operator/rebalance?namespace=*`},
		{owner, name, job, `PUT /v1/jobs, PUT /v1/job/{id}, PUT /v1/job/{id}/plan, PUT /v1/job/{id}/explain`},
		{owner, name, `{"JobVersion":0}`, `PUT /v1/job/{id}/revert, PUT /v1/job/{id}/stable, PUT /v1/job/{id}/scale, PUT /v1/job/{id}/evaluate,
			PUT /v1/job/{id}/dispatch, PUT /v1/job/{id}/dispatch/payload, PUT /v1/job/{id}/periodic/force, PUT /v1/job/{id}/tag,
			DELETE /v1/job/{id}/tag, DELETE /v1/service/{id}`},
		{owner, name, `{"Items":{"a":"b"}}`, `PUT /v1/var/{id}, DELETE /v1/var/{id}`},

		// Naming their own namespace does not help outsiders to a record that is in another.
		{readers, w.Eval, "", `GET /v1/evaluation/{id}?namespace=other, GET /v1/evaluation/{id}/allocations?namespace=other`},
		{readers, w.Alloc, "", `GET /v1/allocation/{id}?namespace=other, GET /v1/allocation/{id}/services?namespace=other, GET /v1/allocation/{id}/explain?namespace=other,
			GET /v1/client/allocation/{id}/checks?namespace=other, GET /v1/client/allocation/{id}/stats?namespace=other`},
		{owner, w.Alloc, `{"Signal":"SIGHUP"}`, `GET /v1/client/fs/logs/{id}?namespace=other, GET /v1/client/fs/ls/{id}, GET /v1/client/fs/stat/{id},
			GET /v1/client/fs/cat/{id}, GET /v1/client/fs/readat/{id}, GET /v1/client/fs/stream/{id}, GET /v1/client/allocation/{id}/exec,
			PUT /v1/client/allocation/{id}/signal, PUT /v1/client/allocation/{id}/restart, PUT /v1/allocation/{id}/stop?namespace=other`},
		{readers, w.Deployment, "", `GET /v1/deployment/{id}?namespace=other, GET /v1/deployment/allocations/{id}?namespace=other`},
		{owner, w.Deployment, `{"All":true}`, `PUT /v1/deployment/promote/{id}?namespace=other, PUT /v1/deployment/pause/{id},
			PUT /v1/deployment/allocation-health/{id}, PUT /v1/deployment/fail/{id}`},

		{readers, w.Volume, "", `GET /v1/volume/host/{id}?namespace=other`},
		{readers, w.Snapshot, "", `GET /v1/volumes/host/snapshot/{id}?namespace=other`},
		{owner, "", `{"Volume":{"Name":"new","Namespace":"default","NodeID":"gone"}}`, `PUT /v1/volume/host/create?namespace=other`},
		{owner, "", `{"Volume":{"Name":"new","NodeID":"gone","HostPath":"/srv"}}`, `PUT /v1/volume/host/register`},
		{managers, "", `{"Volume":{"Name":"new","Namespace":"other","ID":"` + w.Volume + `"}}`, `PUT /v1/volume/host/create`},
		{owner, w.Claim, "", `DELETE /v1/volumes/claim/{id}`},
		{owner, w.Snapshot, "", `PUT /v1/volumes/host/snapshot/{id}/restore, DELETE /v1/volumes/host/snapshot/{id}?force=maybe`},
		{owner, w.Volume, "", `PUT /v1/volume/host/{id}/snapshot, DELETE /v1/volume/host/{id}?force=maybe`},
		{owner, name, "", `DELETE /v1/job/{id}`},

		{reader, "n1", "", `GET /v1/nodes, GET /v1/node/{id}, GET /v1/node/{id}/allocations, GET /v1/client/stats, GET /v1/client/metadata,
			GET /v1/agent/self, GET /v1/agent/members, GET /v1/metrics, GET /v1/event/stream?topic=Node,
			GET /v1/operator/scheduler/configuration, GET /v1/operator/autopilot/health, GET /v1/operator/raft/configuration`},
		{managers, "n1", `{}`, `PUT /v1/node/{id}/eligibility, PUT /v1/node/{id}/drain, PUT /v1/node/{id}/purge, PUT /v1/node/{id}/reconcile,
			PUT /v1/client/metadata, PUT /v1/node/{id}/register`},
		{onlyTheNode, "n1", `{}`, `PUT /v1/node/{id}/heartbeat, PUT /v1/node/{id}/allocations, GET /v1/node/{id}/volumes, PUT /v1/node/{id}/volumes`},
		{tokens, acltest.Window, "", `GET /v1/maintenance, GET /v1/maintenance/{id}, GET /v1/event/stream?topic=Maintenance&namespace=*`},
		{owner, acltest.Window, `{"JobID":"` + name + `","Status":"ACCEPT"}`, `PUT /v1/maintenance/{id}/respond`},
		{owner, acltest.Window, `{"Namespace":"default","JobID":"` + name + `"}`, `PUT /v1/maintenance/{id}/respond`},
		{managers, acltest.Window, `{}`, `PUT /v1/maintenance/{id}, PUT /v1/maintenance/{id}/plan, DELETE /v1/maintenance/{id}`},
		{reader, "default", "", `GET /v1/node/pool/{id}, GET /v1/node/pool/{id}/nodes, GET /v1/node/pool/{id}/jobs`},
		{readers, "default", "", `GET /v1/namespace/{id}`},
		{managers, "other", `{"Name":"other"}`, `PUT /v1/node/pools, PUT /v1/node/pool/{id}, DELETE /v1/node/pool/{id},
			PUT /v1/namespace, PUT /v1/namespace/{id}, DELETE /v1/namespace/{id}`},
		{managers, "heap", `{}`, `PUT /v1/operator/scheduler/configuration, DELETE /v1/operator/raft/peer, PUT /v1/operator/raft/transfer-leadership,
			GET /v1/operator/snapshot, PUT /v1/operator/snapshot, GET /v1/operator/snapshot/keyring, PUT /v1/system/gc,
			PUT /v1/system/reconcile/summaries, PUT /v1/agent/join, PUT /v1/agent/leave, PUT /v1/agent/force-leave, GET /v1/agent/pprof/{id}`},

		{tokens, "", "", `GET /v1/acl/policies, GET /v1/acl/policy/self, GET /v1/acl/token/self, GET /v1/acl/roles`},
		{reader, "reader", "", `GET /v1/acl/policy/{id}`},
		{reader, "readers", "", `GET /v1/acl/role/name/{id}`},
		{reader, w.Role, "", `GET /v1/acl/role/{id}`},
		{reader, w.Accessor, "", `GET /v1/acl/token/{id}`},
		{managers, "reader", `{}`, `PUT /v1/acl/policy/{id}, DELETE /v1/acl/policy/{id}`},
		{managers, w.Role, `{}`, `PUT /v1/acl/role, PUT /v1/acl/role/{id}, DELETE /v1/acl/role/{id}`},
		{managers, w.Accessor, `{"Type":"management"}`, `GET /v1/acl/tokens, PUT /v1/acl/token, PUT /v1/acl/token/{id}, DELETE /v1/acl/token/{id}`},
	}
}

func TestEveryRouteJudgesItsCaller(t *testing.T) {
	t.Parallel()
	w := acltest.New(t)
	c, before := serve(t, w.Server, nil), w.State().Index()
	go w.ServeNode(t.Context(), testutil.Auth("n1"), func(context.Context, structs.NodeCall, net.Conn) {}) //nolint:errcheck // It always fails.
	declared, ruleCount := httpapi.Endpoints()
	tried := map[string]bool{}
	for _, who := range acltest.Callers {
		must.Eq(t, before, w.State().Index(), must.Sprint("a caller before ", who, " changed something"))
		for _, trial := range trials(t, w) {
			for line := range strings.SplitSeq(trial.routes, ",") {
				line = strings.TrimSpace(line)
				route, _, _ := strings.Cut(line, "?")
				tried[route] = true
				line = strings.NewReplacer("{id}", trial.id, "GET /v1/event/", "HEAD /v1/event/").Replace(line)
				got := c.send(line, trial.body, "X-Nomad-Token: "+w.Secrets[who])
				w.Judge(line, who, trial.allowed, got.status == http.StatusForbidden, got.body)
			}
		}
	}
	for route, hasRule := range declared {
		if !hasRule || !tried[route] {
			t.Errorf("%s: in rules.go is %t, and in this test's table %t", route, hasRule, tried[route])
		}
	}
	must.MapLen(t, len(declared), tried)
	must.Eq(t, len(declared), ruleCount)
}
