package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/acl/acltest"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

// attempt is one call of a method.
type attempt struct {
	method string
	call   func(context.Context, *rpc.Conn) (any, error)
}

func calling[R, T any](m rpc.Method[R, T], request R) attempt {
	return attempt{string(m), func(ctx context.Context, c *rpc.Conn) (any, error) { return m.Call(ctx, c, request) }}
}

func callingOn[S, W, T any](m rpc.MethodWith[S, W, T], subject S) attempt {
	return attempt{string(m), func(ctx context.Context, c *rpc.Conn) (any, error) { return m.Call(ctx, c, subject, *new(W)) }}
}

// asking waits for what came after the first index, so that the events are all that there have been.
func asking[K, T any](q rpc.Query[K, T], key K) attempt {
	return attempt{string(q), func(ctx context.Context, c *rpc.Conn) (any, error) {
		value, _, err := q.Call(ctx, c, key, structs.Wait{After: 1, Timeout: 1})
		return value, err
	}}
}

func dialling[R any](t rpc.Tunnel[R], request R) attempt {
	return attempt{string(t), func(ctx context.Context, c *rpc.Conn) (any, error) {
		conn, err := t.Dial(ctx, c, request)
		if err != nil {
			return nil, err
		}
		return nil, conn.Close()
	}}
}

func answerNothing(context.Context, structs.NodeCall, net.Conn) {}

// attempts has every method, by who is let in. Those that destroy records come last.
func attempts(w *acltest.World) map[acltest.Who][]attempt {
	job, none, impostor := w.Job.Key(), rpc.None{}, structs.NodeAuth{ID: "n1", Secret: "a guess"}
	variable, anywhere := structs.VariableKey{Path: acltest.Name}, structs.VolumeFilter{}
	onAlloc := func(m structs.NodeMethod) attempt {
		return dialling(rpc.DialNode, structs.NodeCall{Method: m, AllocID: w.Alloc})
	}
	onNode := func(m structs.NodeMethod) attempt {
		return dialling(rpc.DialNode, structs.NodeCall{Method: m, NodeID: "n1"})
	}
	return map[acltest.Who][]attempt{
		acltest.Anyone: {calling(rpc.ACLEnabled, none), calling(rpc.BootstrapACL, ""), calling(rpc.WhoIs, w.Secrets[acltest.Outsider])},
		acltest.Tokens: {
			asking(rpc.Jobs, none), calling(rpc.Queue, none), asking(rpc.Services, "*"), asking(rpc.Variables, structs.VariableKey{Namespace: "*"}),
			asking(rpc.Volumes, anywhere), asking(rpc.VolumeSnapshots, anywhere), asking(rpc.VolumeClaims, anywhere),
			asking(rpc.Events, structs.EventFilter{}), asking(rpc.Policies, none), asking(rpc.Roles, none),
			asking(rpc.Namespaces, none), asking(rpc.NodePools, none),
			asking(rpc.Windows, none), asking(rpc.Window, acltest.Window), asking(rpc.Events, maintenanceEvents),
		},
		acltest.Readers: {
			calling(rpc.ValidateJob, w.Job), asking(rpc.Job, job), asking(rpc.JobSummary, job), asking(rpc.JobAllocations, job),
			calling(rpc.ExplainJob, structs.ExplainRequest{Key: job}), asking(rpc.ExplainAllocation, w.Alloc),
			asking(rpc.JobEvaluations, job), asking(rpc.JobHistory, job), asking(rpc.JobDeployments, job),
			asking(rpc.Allocation, w.Alloc), asking(rpc.Evaluation, w.Eval), calling(rpc.AwaitEvaluation, w.Eval), asking(rpc.Deployment, w.Deployment),
			asking(rpc.Services, ""), asking(rpc.Service, structs.ServiceKey{Name: acltest.Name}), asking(rpc.Variable, variable),
			asking(rpc.Volume, w.Volume), calling(rpc.AwaitVolume, w.Volume), calling(rpc.AwaitVolumeSnapshot, w.Snapshot),
			asking(rpc.Events, structs.EventFilter{Namespace: "default"}), onAlloc(structs.MethodChecks), onAlloc(structs.MethodUsage),
		},
		acltest.Reader: {
			asking(rpc.Node, "n1"), asking(rpc.Nodes, none), asking(rpc.SchedulerConfig, none), calling(rpc.Members, structs.ReadOptions{}),
			onNode(structs.MethodHostUsage), onNode(structs.MethodMeta),
			asking(rpc.Token, w.Accessor), asking(rpc.Policy, "reader"), asking(rpc.Role, w.Role),
		},
		acltest.Managers: {
			callingOn(rpc.SetNodeEligibility, "n1"), callingOn(rpc.DrainNode, "n1"), callingOn(rpc.CancelDrain, "n1"), calling(rpc.PurgeNode, "n1"),
			onNode(structs.MethodSetMeta), onNode(structs.MethodReconcile), callingOn(rpc.RegisterNode, testutil.Auth("n2")),
			calling(rpc.PutWindow, structs.WindowSpec{}), calling(rpc.PlanWindow, structs.WindowSpec{}), calling(rpc.EndWindow, acltest.Window),
			calling(rpc.Rebalance, structs.RebalanceRequest{}),
			calling(rpc.PutNamespace, structs.Namespace{Name: "other"}), calling(rpc.DeleteNamespace, "other"),
			calling(rpc.UpdateNamespace, structs.NamespaceUpdate{Name: "other"}),
			calling(rpc.PutNodePool, structs.NodePool{Name: "new"}), calling(rpc.DeleteNodePool, "new"),
			callingOn(rpc.SetSchedulerConfig, structs.DefaultSchedulerConfig()), calling(rpc.CollectGarbage, none),
			calling(rpc.Join, nil), calling(rpc.RemoveServer, "s"), calling(rpc.TransferLeadership, "s"),
			dialling(rpc.SaveSnapshot, structs.ReadOptions{Stale: true}), dialling(rpc.RestoreSnapshot, structs.RestoreOptions{}), calling(rpc.SaveKeyring, none),
			callingOn(rpc.CreateToken, structs.ACLToken{}), calling(rpc.UpdateToken, structs.ACLToken{AccessorID: w.Accessor}),
			calling(rpc.DeleteToken, w.Accessor), asking(rpc.Tokens, none), calling(rpc.PutPolicy, structs.ACLPolicy{}),
			calling(rpc.DeletePolicy, "reader"), calling(rpc.PutRole, structs.ACLRole{}), calling(rpc.DeleteRole, w.Role),

			// No token stands in for a node's secret.
			calling(rpc.Heartbeat, impostor), asking(rpc.AssignedAllocations, rpc.AssignedRequest{Auth: impostor}),
			callingOn(rpc.ReportAllocations, impostor), asking(rpc.AssignedVolumes, impostor), callingOn(rpc.ReportVolume, impostor),
			asking(rpc.Lookup, rpc.LookupRequest{Auth: impostor}), callingOn(rpc.WorkloadToken, impostor), callingOn(rpc.JudgeAgentRequest, impostor),
			{string(rpc.ServeNode), func(ctx context.Context, c *rpc.Conn) (any, error) {
				return nil, rpc.ServeNode.Call(ctx, c, impostor, answerNothing)
			}},
		},
		acltest.Owner: {
			onAlloc(structs.MethodLogs), onAlloc(structs.MethodListFiles), onAlloc(structs.MethodStatFile), onAlloc(structs.MethodReadFile),
			onAlloc(structs.MethodExec), onAlloc(structs.MethodRestart), onAlloc(structs.MethodSignal), callingOn(rpc.StopAllocation, w.Alloc),
			calling(rpc.Rebalance, structs.RebalanceRequest{Job: job}),
			calling(rpc.ExplainJob, structs.ExplainRequest{Job: w.Job}),
			callingOn(rpc.SubmitJob, w.Job), callingOn(rpc.PlanJob, w.Job), callingOn(rpc.EvaluateJob, job), calling(rpc.LaunchJob, job),
			calling(rpc.ScaleJob, structs.ScaleRequest{Job: job}), calling(rpc.RevertJob, structs.RevertRequest{Job: job}),
			calling(rpc.SetJobStability, structs.StabilityRequest{Job: job}), calling(rpc.DispatchJob, structs.DispatchRequest{Job: job}),
			callingOn(rpc.PromoteDeployment, w.Deployment), calling(rpc.PauseDeployment, w.Deployment), calling(rpc.ResumeDeployment, w.Deployment),
			callingOn(rpc.SetAllocationHealth, w.Deployment), calling(rpc.FailDeployment, w.Deployment),
			callingOn(rpc.PutVariable, structs.Variable{VariableInfo: structs.VariableInfo{VariableKey: variable}}), callingOn(rpc.DeleteVariable, variable),
			calling(rpc.PutVolume, structs.VolumeSpec{Name: "new"}), callingOn(rpc.SnapshotVolume, w.Volume), calling(rpc.RestoreVolume, w.Snapshot),
			calling(rpc.ReleaseVolumeClaim, w.Claim), callingOn(rpc.DeleteVolumeSnapshot, w.Snapshot), callingOn(rpc.DeleteVolume, w.Volume),
			calling(rpc.AnswerOffer, structs.OfferResponse{Window: acltest.Window, Job: job, Status: structs.OfferAccept}), callingOn(rpc.StopJob, job),
		},
	}
}

func TestEveryMethodJudgesItsCaller(t *testing.T) {
	t.Parallel()
	w := acltest.New(t)
	go w.ServeNode(t.Context(), testutil.Auth("n1"), answerNothing) //nolint:errcheck // It always fails.
	declared, table, tried, before := w.RPCMethods(), attempts(w), map[string]bool{}, w.State().Index()
	for method := range declared {
		if strings.HasPrefix(method, rpc.PeerPrefix) {
			declared[method] = true // Package rpc refuses them by their names.
			table[acltest.Managers] = append(table[acltest.Managers], calling(rpc.Method[rpc.None, rpc.None](method), rpc.None{}))
		}
	}
	for _, who := range acltest.Callers {
		must.Eq(t, before, w.State().Index(), must.Sprint("a caller before ", who, " changed something"))
		conn := rpc.NewConn(rpc.Config{Addresses: []string{w.RPCAddr()}, Token: w.Secrets[who]})
		for _, allowed := range []acltest.Who{acltest.Anyone, acltest.Tokens, acltest.Readers, acltest.Reader, acltest.Managers, acltest.Owner} {
			for _, a := range table[allowed] {
				tried[a.method] = true
				value, err := a.call(t.Context(), conn)
				answer, _ := json.Marshal(value)
				w.Judge(a.method, who, allowed, errors.Is(err, structs.ErrDenied), fmt.Sprint(err, string(answer)))
			}
		}
		must.NoError(t, conn.Close())
	}
	for method, hasRule := range declared {
		if !hasRule || !tried[method] {
			t.Errorf("%s: in acl_rules.go is %t, and in this test's table %t", method, hasRule, tried[method])
		}
	}
}

func TestNamespacesAndPoolsAreListedAsFarAsTheCallerSeesThem(t *testing.T) {
	t.Parallel()
	w := acltest.New(t)
	_, err := w.PutNamespace(t.Context(), structs.Namespace{Name: "hidden"})
	must.NoError(t, err)
	seenBy := func(who acltest.Who) (names []string) {
		c := holderOf(t, w.Server, w.Secrets[who])
		namespaces, _, namespacesErr := c.Namespaces(t.Context(), structs.Wait{})
		pools, _, poolsErr := c.NodePools(t.Context(), structs.Wait{})
		must.NoError(t, errors.Join(namespacesErr, poolsErr))
		for _, namespace := range namespaces {
			names = append(names, namespace.Name)
		}
		for _, pool := range pools {
			names = append(names, "pool "+pool.Name)
		}
		return names
	}
	must.Eq(t, []string{"default"}, seenBy(acltest.Owner))
	must.SliceContainsSubset(t, seenBy(acltest.Reader), []string{"default", "hidden", "pool default"})
}
