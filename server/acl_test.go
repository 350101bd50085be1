package server_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/acl/acltest"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/internal/testutil/certs"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

var aclOn = server.ACLConfig{Enabled: true, MinTokenTTL: time.Millisecond}

func holderOf(t *testing.T, s *server.Server, secret string) *client.Client {
	c := client.New(client.Config{Servers: []string{s.RPCAddr()}, Token: secret})
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func (r *rig) grant(rules string, ttl time.Duration) structs.IssuedToken {
	r.t.Helper()
	r.accepted(r.PutPolicy(r.t.Context(), structs.ACLPolicy{Name: "granted", Rules: rules}))
	token, err := r.CreateToken(r.t.Context(), structs.ACLToken{Type: structs.TokenClient, Policies: []string{"granted"}, TTL: ttl}, "")
	must.NoError(r.t, err)
	return token
}

func TestAFollowerJudgesWhatItForwards(t *testing.T) {
	c := startCluster(t, 3, func(config *server.Config) { config.ACL, config.Cluster.JoinToken = aclOn, "shared" })
	ctx, leader := t.Context(), c.leader()
	follower := c.other(leader)
	submit := func(secret string) error {
		_, err := holderOf(t, follower.Server, secret).SubmitJob(ctx, testutil.Job("web", 1), structs.SubmitOptions{})
		return err
	}
	must.ErrorIs(t, submit(""), structs.ErrDenied)
	must.ErrorIs(t, submit(leader.grant(`namespace "other" { policy = "write" }`, 0).Secret), structs.ErrDenied)
	must.Nil(t, leader.state().Job(key("web")))

	for range 10 { // The follower has seldom heard of either change when it is asked.
		token := leader.grant(`namespace "default" { policy = "write" }`, 0)
		_, _, err := holderOf(t, follower.Server, token.Secret).Jobs(ctx, structs.Wait{Stale: true})
		must.NoError(t, err)
		must.NoError(t, submit(token.Secret))
		leader.accepted(leader.DeleteToken(ctx, token.AccessorID))
		must.ErrorContains(t, submit(token.Secret), "ACL token not found")
	}

	leader.join("n1")
	leader.run(testutil.Job("api", 1, func(job *structs.Job) { job.Groups[0].Tasks[0].Identity.Env = true }))
	token, err := follower.WorkloadToken(ctx, testutil.Auth("n1"), structs.TaskRef{AllocID: leader.state().JobAllocations(key("api"))[0].ID, Task: "main"})
	must.NoError(t, err)
	for _, m := range c.servers {
		_, _, err := holderOf(t, m.Server, token).Services(ctx, "", structs.Wait{})
		must.NoError(t, err)
	}
}

func TestBootstrapIsOnceAndSecretsAreNotStored(t *testing.T) {
	t.Parallel()
	const chosen = "2b778dd9-f5f1-6f29-b4b4-9a5fa948757a"
	r, ctx := start(t, server.Config{DataDir: t.TempDir(), RPCAddr: "127.0.0.1:0", ACL: aclOn}), t.Context()
	first, err := holderOf(t, r.Server, "").BootstrapACL(ctx, chosen)
	must.NoError(t, err)
	must.Eq(t, chosen, first.Secret)

	r = r.restart()
	_, err = r.BootstrapACL(ctx, "")
	must.ErrorContains(t, err, fmt.Sprintf("already done (reset index: %d)", first.CreateIndex))
	must.NoError(t, os.WriteFile(filepath.Join(r.config.DataDir, "acl-bootstrap-reset"), fmt.Appendf(nil, "%d\r\n", first.CreateIndex), 0o600))
	second, err := r.BootstrapACL(ctx, "")
	must.NoError(t, err)
	_, err = r.BootstrapACL(ctx, "")
	must.ErrorContains(t, err, "already done")

	var saved bytes.Buffer
	must.NoError(t, r.state().Save(&saved))
	loaded, err := state.Load(&saved)
	must.NoError(t, err)
	must.Eq(t, first.AccessorID, loaded.TokenBySecret(chosen).AccessorID)
	must.Eq(t, second.CreateIndex, loaded.BootstrapIndex())

	var disk []byte
	must.NoError(t, filepath.WalkDir(r.config.DataDir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // Some are folders.
		disk = append(disk, bytes.TrimRight(data, "\x00")...)
		return err
	}))
	must.True(t, bytes.Contains(disk, []byte(second.AccessorID)))
	must.False(t, bytes.Contains(disk, []byte(chosen)) || bytes.Contains(disk, []byte(second.Secret)))
}

func TestAWaitEndsWhenItsTokenExpires(t *testing.T) {
	t.Parallel()
	r, ctx := start(t, server.Config{RPCAddr: "127.0.0.1:0", ACL: aclOn}), t.Context()
	token := r.grant(`node { policy = "read" }`, 300*time.Millisecond)
	_, _, err := holderOf(t, r.Server, token.Secret).Nodes(ctx, structs.Wait{After: 1 << 40})
	must.ErrorContains(t, err, "ACL token expired")
	r.accepted(r.CollectGarbage(ctx))
	must.Nil(t, r.state().Token(token.AccessorID))

	_, err = r.CreateToken(ctx, structs.ACLToken{Type: structs.TokenManagement, TTL: 25 * time.Hour}, "")
	must.ErrorContains(t, err, "must last from 1ms to 24h0m0s")
}

func TestAStreamEndsWithItsRights(t *testing.T) {
	t.Parallel()
	w, ctx := acltest.New(t), t.Context()
	go w.ServeNode(ctx, testutil.Auth("n1"), func(_ context.Context, _ structs.NodeCall, conn net.Conn) { //nolint:errcheck // It always fails.
		_, _ = io.Copy(io.Discard, conn)
	})
	logs, err := holderOf(t, w.Server, w.Secrets[acltest.Owner]).DialNode(ctx, structs.NodeCall{Method: structs.MethodLogs, AllocID: w.Alloc})
	must.NoError(t, err)
	w.Grant("owner", `namespace "default" { policy = "read" }`)
	_, err = io.ReadAll(logs)
	must.NoError(t, err)
}

func TestANewNodeNeedsACertificateOrAToken(t *testing.T) {
	t.Parallel()
	ca, ctx := certs.NewAuthority(t, "ca"), t.Context()
	register := func(r *rig, id, secret string, identity *mtls.Identity) error {
		c := client.New(client.Config{Servers: []string{r.RPCAddr()}, Token: secret, TLS: identity})
		defer c.Close()
		_, err := c.RegisterNode(ctx, testutil.Auth(id), testutil.NodeSpec())
		return err
	}
	plain := start(t, server.Config{RPCAddr: "127.0.0.1:0", ACL: aclOn})
	token := plain.grant(`node { policy = "write" }`, 0)
	must.ErrorIs(t, register(plain, "n1", "", nil), structs.ErrDenied)
	must.NoError(t, register(plain, "n1", token.Secret, nil))
	plain.accepted(plain.DeleteToken(ctx, token.AccessorID))
	must.NoError(t, register(plain, "n1", token.Secret, nil))
	must.ErrorIs(t, register(plain, "n2", token.Secret, nil), structs.ErrDenied)

	for _, access := range []server.ACLConfig{aclOn, {}} {
		secure := start(t, server.Config{RPCAddr: "127.0.0.1:0", ACL: access, TLS: ca.Identity(mtls.RoleServer)})
		must.ErrorContains(t, register(secure, "n1", "", ca.Identity(mtls.RoleUser)), "certificate")
		must.NoError(t, register(secure, "n1", "", ca.Identity(mtls.RoleNode)))
	}
}

func TestATaskHasItsOwnVariablesUntilItFinishes(t *testing.T) {
	t.Parallel()
	w, ctx, node := acltest.New(t), t.Context(), testutil.Auth("n1")
	r, task, before := &rig{Server: w.Server, t: t}, structs.TaskRef{AllocID: w.Alloc, Task: "main"}, w.State().Index()
	token, err := w.WorkloadToken(ctx, node, task)
	must.NoError(t, err)
	must.Eq(t, before, w.State().Index())
	holder := holderOf(t, w.Server, token)
	mayRead := func(path string) bool {
		must.NoError(t, r.put(path, "x"))
		_, _, refusal := holder.Variable(ctx, structs.VariableKey{Path: path}, structs.Wait{})
		found, _, err := w.Lookup(ctx, node, structs.Lookup{AllocID: w.Alloc, Task: "main", Kind: structs.LookupVariable, Name: path}, structs.Wait{})
		must.NoError(t, err)
		must.Eq(t, refusal == nil, found.Variable != nil)
		return refusal == nil
	}
	for path, want := range map[string]bool{
		"nomad/jobs": true, "nomad/jobs/ledger": true, "nomad/jobs/ledger/app": true, "nomad/jobs/ledger/app/main": true,
		"nomad/jobs/ledger/app/side": false, "nomad/jobs/ledgers": false, "shared": false,
	} {
		must.Eq(t, want, mayRead(path), must.Sprint(path))
	}
	listed, _, err := w.Lookup(ctx, node, structs.Lookup{AllocID: w.Alloc, Task: "side", Kind: structs.LookupVariables}, structs.Wait{})
	must.NoError(t, err)
	must.SliceLen(t, 3, listed.Variables)

	policy := structs.ACLPolicy{Name: "shared", Rules: `namespace "default" { variables { path "shared" { capabilities = ["read"] } } }`}
	for job, want := range map[string]bool{"ledger": true, "another": false} {
		policy.Workloads = structs.Workload{Namespace: "default", Job: job}
		r.accepted(w.PutPolicy(ctx, policy))
		must.Eq(t, want, mayRead("shared"))
	}

	altered := []byte(token)
	altered[len(altered)-4] ^= 1
	_, err = w.WhoIs(ctx, string(altered))
	must.ErrorIs(t, err, structs.ErrDenied)
	r.report(w.State().Allocation(w.Alloc), structs.ClientFailed)
	_, err = w.WhoIs(ctx, token)
	must.ErrorContains(t, err, "allocation has finished")
}

func TestATaskOfTheGoodVersionKeepsItsIdentityThroughAFallback(t *testing.T) {
	t.Parallel()
	for verdict, keeps := range map[structs.FallbackVerdict]bool{structs.FallbackRestored: true, structs.FallbackReady: false} {
		r, ctx, node := start(t, server.Config{RPCAddr: "127.0.0.1:0", ACL: aclOn}), t.Context(), testutil.Auth("n1")
		r.join("n1")
		old := r.runHealthy("web", func(job *structs.Job) { job.Groups[0].Tasks[0].Identity.Env = true })
		r.run(testutil.Job("web", 1, func(job *structs.Job) {
			job.Groups[0].Fallback, job.Groups[0].Tasks[0].Name = &structs.FallbackPolicy{}, "renamed"
		}))
		id := r.state().Allocation(old.ID).Next
		token, err := r.WorkloadToken(ctx, node, structs.TaskRef{AllocID: id, Task: "main"})
		must.NoError(t, err)
		_, err = r.WorkloadToken(ctx, node, structs.TaskRef{AllocID: id, Task: "renamed"})
		must.ErrorIs(t, err, structs.ErrInvalid)

		r.accepted(r.ReportAllocations(ctx, node, []structs.AllocReport{
			{ID: id, Status: structs.ClientRunning, Fallback: &structs.FallbackStatus{Verdict: verdict}},
		}))
		path := "nomad/jobs/web/" + old.Group + "/main"
		must.NoError(t, r.put(path, "x"))
		_, _, refusal := holderOf(t, r.Server, token).Variable(ctx, structs.VariableKey{Path: path}, structs.Wait{})
		must.Eq(t, keeps, refusal == nil, must.Sprint(verdict, refusal))
		found, _, _ := r.Lookup(ctx, node, structs.Lookup{AllocID: id, Task: "main", Kind: structs.LookupVariable, Name: path}, structs.Wait{})
		must.Eq(t, keeps, found.Variable != nil, must.Sprint(verdict))
	}
}

func TestARequestIDIsItsOwnTokensAlone(t *testing.T) {
	t.Parallel()
	w := acltest.New(t)
	ctx := rpc.WithRequestID(t.Context(), rpc.RequestID{Slot: "same", Seq: 1})
	for _, name := range []string{"first", "second"} {
		token := w.Grant(name, `namespace "default" { variables { path "`+name+`" { capabilities = ["write"] } } }`)
		variable := structs.Variable{Items: map[string]string{"a": "b"}}
		variable.Path = name
		for range 2 { // The repeat would fail its check if it were applied.
			info, err := holderOf(t, w.Server, token.Secret).PutVariable(ctx, variable, structs.WriteOptions{IfModifyIndex: new(uint64)})
			must.NoError(t, err)
			must.Eq(t, name, info.Path)
		}
	}
}

func TestARefusedBootstrapWritesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, server.Config{RPCAddr: "127.0.0.1:0", ACL: aclOn})
	_, err := r.BootstrapACL(t.Context(), "")
	must.NoError(t, err)
	before := r.state().Index()
	repeat := rpc.WithRequestID(t.Context(), rpc.RequestID{Slot: "s", Seq: 1, Attempt: 2})
	_, err = holderOf(t, r.Server, "").BootstrapACL(repeat, "")
	must.ErrorContains(t, err, "already done")
	must.Eq(t, before, r.state().Index())
}

func TestAServerThatDemandsProofJoinsNobodyWithoutIt(t *testing.T) {
	t.Parallel()
	guarded, stranger := start(t, server.Config{RPCAddr: "127.0.0.1:0", ACL: aclOn}), start(t, server.Config{RPCAddr: "127.0.0.1:0"})
	_, err := guarded.Join(t.Context(), []string{stranger.RPCAddr()})
	must.ErrorContains(t, err, "servers need TLS or a join_token")
}

func TestASnapshotOfAnotherNamespaceIsRefusedUnnamed(t *testing.T) {
	t.Parallel()
	w, ctx := acltest.New(t), t.Context()
	_, err := w.PutNamespace(ctx, structs.Namespace{Name: "mine"})
	must.NoError(t, err)
	snapshots, _, err := w.VolumeSnapshots(ctx, structs.VolumeFilter{}, structs.Wait{})
	must.NoError(t, err)
	c := holderOf(t, w.Server, w.Grant("mine", `namespace "mine" { policy = "write" }`).Secret)
	_, err = c.PutVolume(ctx, structs.VolumeSpec{Namespace: "mine", Name: "copy", SnapshotID: snapshots[0].ID})
	must.ErrorIs(t, err, structs.ErrDenied)
	must.StrNotContains(t, err.Error(), snapshots[0].Namespace)
}

func TestARefusalToDeleteAPoolNamesItsJobOnlyToAManager(t *testing.T) {
	t.Parallel()
	w, ctx := acltest.New(t), t.Context()
	r := &rig{Server: w.Server, t: t}
	r.accepted(w.PutNodePool(ctx, structs.NodePool{Name: "gpu"}))
	r.run(testutil.Job("hidden", 1, func(job *structs.Job) { job.NodePool = "gpu" }))

	keeper := holderOf(t, w.Server, w.Grant("keeper", `node_pool "gpu" { policy = "write" }`).Secret)
	_, err := keeper.DeleteNodePool(ctx, "gpu")
	must.ErrorIs(t, err, structs.ErrConflict)
	must.StrNotContains(t, err.Error(), "hidden")
	_, err = w.DeleteNodePool(ctx, "gpu")
	must.ErrorContains(t, err, "hidden")
}
