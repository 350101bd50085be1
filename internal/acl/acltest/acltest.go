// Package acltest sets a cluster up for the tests that try every route and method with several tokens.
package acltest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Name is that of the job, service, variable and volume in the default namespace.
const Name = "ledger"

// Window is the name of a maintenance window, far ahead, whose offer the job has declined.
const Window = "kernel"

// Who is a set of callers.
type Who uint8

// The callers.
const (
	Nobody   Who = 1 << iota // has no token
	Reader                   // may read everything, and change nothing
	Outsider                 // may do anything in another namespace
	Owner                    // may do anything in the default namespace

	Managers Who = 0 // none of those
	Readers      = Reader | Owner
	Tokens       = Reader | Outsider | Owner
	Anyone       = Nobody | Tokens
)

// Callers has the one that can change things last.
var Callers = []Who{Nobody, Reader, Outsider, Owner}

func (w Who) String() string {
	return map[Who]string{Nobody: "nobody", Reader: "reader", Outsider: "outsider", Owner: "owner"}[w]
}

const readsAll = `
namespace "*" {
  policy = "read"
  variables { path "*" { capabilities = ["read"] } }
}
node_pool "*" { policy = "read" }
node { policy = "read" }
agent { policy = "read" }
operator { policy = "read" }`

const owns = `
namespace %q {
  policy       = "write"
  capabilities = ["alloc-node-exec", "host-volume-write"]
  variables { path "*" { capabilities = ["read", "write", "destroy"] } }
}
host_volume "*" { policy = "write" }`

// World is a server with access control on, and one of each kind of record in the default namespace.
type World struct {
	*server.Server
	t       *testing.T
	Secrets map[Who]string
	Job     *structs.Job

	Alloc, Eval, Deployment, Volume, Snapshot, Claim string
	Accessor, Role                                   string // the reader's
}

// New starts a world, whose one node is "n1".
func New(t *testing.T) *World {
	s, err := server.New(server.Config{RPCAddr: "127.0.0.1:0", MinHeartbeatTTL: time.Hour, ACL: server.ACLConfig{Enabled: true}})
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, s.Close()) })
	w := &World{Server: s, t: t}
	w.addStorage()
	w.addJob()
	w.addWindow()
	w.addCallers()
	return w
}

func (w *World) ok(_ any, err error) {
	w.t.Helper()
	must.NoError(w.t, err)
}

// State returns the present state.
func (w *World) State() *state.Snapshot {
	st, _, err := w.Read(w.t.Context(), state.TopicAll(), structs.Wait{})
	must.NoError(w.t, err)
	return st
}

func (w *World) addStorage() {
	ctx, node := w.t.Context(), testutil.Auth("n1")
	w.ok(w.RegisterNode(ctx, node, testutil.NodeSpec()))
	w.ok(w.Heartbeat(ctx, node))
	volume, err := w.PutVolume(ctx, structs.VolumeSpec{Name: Name})
	must.NoError(w.t, err)
	w.ok(w.ReportVolume(ctx, node, structs.VolumeReport{ID: volume.ID, RequestIndex: volume.RequestIndex, Path: "/srv/" + Name}))
	snapshot, err := w.SnapshotVolume(ctx, volume.ID, "")
	must.NoError(w.t, err)
	w.ok(w.ReportVolume(ctx, node, structs.VolumeReport{ID: snapshot.ID, RequestIndex: snapshot.RequestIndex}))
	w.Volume, w.Snapshot = volume.ID, snapshot.ID

	variable := structs.Variable{Items: map[string]string{"key": "hush"}}
	variable.Path = Name
	w.ok(w.PutVariable(ctx, variable, structs.WriteOptions{}))
}

func (w *World) addJob() {
	ctx := w.t.Context()
	w.Job = testutil.Job(Name, 1, func(job *structs.Job) {
		job.Groups[0].Volumes = []structs.Volume{{Name: "data", Source: Name, Sticky: true}}
		job.Groups[0].Tasks[0].Identity.Env = true
	})
	receipt, err := w.SubmitJob(ctx, w.Job, structs.SubmitOptions{})
	must.NoError(w.t, err)
	w.ok(w.AwaitEvaluation(ctx, receipt.EvalID()))
	st, key := w.State(), w.Job.Key()
	w.Eval, w.Alloc, w.Deployment, w.Claim = receipt.EvalID(), st.JobAllocations(key)[0].ID, st.LatestDeployment(key).ID, st.JobVolumeClaims(key)[0].ID
	report := structs.AllocReport{ID: w.Alloc, Status: structs.ClientRunning, Endpoints: []structs.Endpoint{{Name: Name, Port: 80}}}
	w.ok(w.ReportAllocations(ctx, testutil.Auth("n1"), []structs.AllocReport{report}))
}

func (w *World) addWindow() {
	ctx := w.t.Context()
	w.ok(w.PutWindow(ctx, structs.WindowSpec{Name: Window, Nodes: []string{"n1"}, Start: time.Now().AddDate(1, 0, 0)}))
	w.ok(w.AnswerOffer(ctx, structs.OfferResponse{Window: Window, Job: w.Job.Key(), Status: structs.OfferDecline}))
}

func (w *World) addCallers() {
	ctx := w.t.Context()
	w.ok(w.BootstrapACL(ctx, ""))
	w.ok(w.PutNamespace(ctx, structs.Namespace{Name: "other"}))
	w.ok(w.PutPolicy(ctx, structs.ACLPolicy{Name: "reader", Rules: readsAll}))
	role, err := w.PutRole(ctx, structs.ACLRole{Name: "readers", Policies: []string{"reader"}})
	must.NoError(w.t, err)
	reader, err := w.CreateToken(ctx, structs.ACLToken{Type: structs.TokenClient, Roles: []string{role.Name}}, "")
	must.NoError(w.t, err)
	w.Accessor, w.Role = reader.AccessorID, role.ID
	w.Secrets = map[Who]string{
		Reader:   reader.Secret,
		Outsider: w.Grant("outsider", fmt.Sprintf(owns, "other")).Secret,
		Owner:    w.Grant("owner", fmt.Sprintf(owns, "default")).Secret,
	}
}

// Grant makes a policy, and a token that has just that.
func (w *World) Grant(name, rules string) structs.IssuedToken {
	w.t.Helper()
	w.ok(w.PutPolicy(w.t.Context(), structs.ACLPolicy{Name: name, Rules: rules}))
	token, err := w.CreateToken(w.t.Context(), structs.ACLToken{Type: structs.TokenClient, Policies: []string{name}}, "")
	must.NoError(w.t, err)
	return token
}

// Judge checks what a caller got: a refusal exactly if they are not allowed, and for
// those who may not read the default namespace, nothing of what is in it.
func (w *World) Judge(request string, who, allowed Who, refused bool, answer string) {
	w.t.Helper()
	if refused == (who&allowed != 0) {
		w.t.Errorf("%s, by %s: refused is %t, with %.300s", request, who, refused, answer)
	}
	for _, secret := range []string{Name, w.Alloc, w.Eval, w.Deployment, w.Volume, w.Snapshot, w.Claim} {
		if who&Readers == 0 && !refused && strings.Contains(answer, secret) {
			w.t.Errorf("%s shows %s to %s: %.300s", request, secret, who, answer)
		}
	}
}
