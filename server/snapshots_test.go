package server_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/internal/backup"
	"github.com/drover-sched/drover/internal/replica"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func (r *rig) backUp() []byte {
	var file bytes.Buffer
	_, err := r.SaveSnapshot(r.t.Context(), &file, structs.ReadOptions{})
	must.NoError(r.t, err)
	return file.Bytes()
}

func (r *rig) restore(file []byte, options structs.RestoreOptions) (structs.Receipt, error) {
	return r.RestoreSnapshot(r.t.Context(), bytes.NewReader(file), options)
}

func (r *rig) connect() *client.Client {
	c := client.New(client.Config{Servers: []string{r.RPCAddr()}})
	r.t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestABackupIsRestoredOntoAFreshCluster(t *testing.T) {
	c := startCluster(t, 3)
	old := start(t, server.Config{RPCAddr: "127.0.0.1:0"})
	must.NoError(t, old.put("db", "secret"))
	old.run(testutil.Job("blocked", 1))
	var file bytes.Buffer
	info, err := old.connect().SaveSnapshot(t.Context(), &file, structs.ReadOptions{})
	must.NoError(t, err)
	keys, err := old.connect().SaveKeyring(t.Context())
	must.NoError(t, err)
	must.NoError(t, old.put("later", "lost"))

	follower := c.other(c.leader())
	must.NoError(t, follower.put("own", "value"))
	_, err = follower.restore(file.Bytes(), structs.RestoreOptions{})
	must.ErrorIs(t, err, structs.ErrConflict)
	must.ErrorContains(t, err, info.KeyIDs[0])
	follower.mustHave("own", "value")

	receipt, err := follower.connect().RestoreSnapshot(t.Context(), &file, structs.RestoreOptions{Keyring: keys})
	must.NoError(t, err)
	must.Greater(t, old.state().Index(), receipt.Index)
	for _, m := range c.servers {
		m.mustHave("db", "secret")
		_, err := m.get("own", structs.Wait{})
		must.ErrorIs(t, err, structs.ErrNotFound)
	}
	follower.join("n1") // The new engine knows of the evaluation that was blocked.
	follower.awaitLive("blocked", 1)
	c.restart(follower)
	c.untilLevel(c.servers...)
}

func TestARestoreIsSeenByAllWhoWatch(t *testing.T) {
	r := start(t, server.Config{DataDir: t.TempDir(), RPCAddr: "127.0.0.1:0"})
	r.join("n1")
	r.run(testutil.Job("web", 1))
	file := r.backUp()
	r.accepted(r.StopJob(t.Context(), key("web"), structs.StopOptions{}))
	r.awaitLive("web", 0)
	node := r.connect()
	_, seen, err := node.AssignedAllocations(t.Context(), testutil.Auth("n1"), structs.Wait{})
	must.NoError(t, err)

	r.accepted(r.restore(file, structs.RestoreOptions{}))
	allocs, index, err := node.AssignedAllocations(t.Context(), testutil.Auth("n1"), structs.Wait{After: seen})
	must.NoError(t, err)
	must.Greater(t, seen, index)
	must.True(t, allocs[0].Live())
	_, _, err = r.Events(t.Context(), structs.EventFilter{}, structs.Wait{After: seen})
	must.ErrorIs(t, err, structs.ErrConflict)

	r.run(testutil.Job("later", 1))
	before := r.saved()
	must.True(t, bytes.Equal(before, r.restart().saved()))
}

// Each write lands wholly before the restore, and is undone, or after it, and is kept.
func TestWritesDoNotSlipIntoARestoreOfManyParts(t *testing.T) {
	r := start(t, server.Config{})
	w, noise := state.NewWriter(state.Empty()), make([]byte, 17<<20)
	rand.Read(noise)
	w.Apply(time.Now(), state.PutAnswer{Answer: state.Answer{Slot: "large", Encoded: noise}})
	packed, err := backup.New(structs.SnapshotInfo{FormatVersion: 1}, w.Snapshot().Save)
	must.NoError(t, err)
	var file bytes.Buffer
	must.NoError(t, packed.Save(&file))

	var restored structs.Receipt
	var restoring sync.WaitGroup
	var failure error
	restoring.Go(func() { restored, failure = r.restore(file.Bytes(), structs.RestoreOptions{}) })
	written := map[string]uint64{}
	for i := 0; i < 1e6 && r.state().RestoreIndex() == 0; i++ {
		if receipt, err := r.PutNamespace(t.Context(), structs.Namespace{Name: fmt.Sprint("n", i%100)}); err == nil {
			written[fmt.Sprint("n", i%100)] = receipt.Index
		}
	}
	restoring.Wait()
	must.NoError(t, failure)
	for name, index := range written {
		must.EqOp(t, index > restored.Index, r.state().Namespace(name) != nil)
	}
}

func TestABadRestoreChangesNothing(t *testing.T) {
	r := start(t, server.Config{DataDir: t.TempDir(), RPCAddr: "127.0.0.1:0"})
	good := r.backUp()
	r.run(testutil.Job("kept", 1))
	before, flipped := r.saved(), bytes.Clone(good)
	flipped[len(good)/2] ^= 1
	packed := func(version int, save func(io.Writer) error) []byte {
		var out bytes.Buffer
		file, err := backup.New(structs.SnapshotInfo{FormatVersion: version}, save)
		must.NoError(t, err)
		must.NoError(t, file.Save(&out))
		return out.Bytes()
	}
	for cause, file := range map[string][]byte{
		"not a drover snapshot": bytes.Repeat([]byte("text"), 1<<18),
		"cut short":             good[:len(good)-1],
		"is damaged":            flipped,
		"format version 99":     packed(99, state.Empty().Save),
		"Nomad's":               packed(0, state.Empty().Save),
	} {
		_, err := r.connect().RestoreSnapshot(t.Context(), bytes.NewReader(file), structs.RestoreOptions{})
		must.ErrorIs(t, err, structs.ErrInvalid)
		must.ErrorContains(t, err, cause)
	}
	_, err := r.restore(good, structs.RestoreOptions{Keyring: []byte("{")})
	must.ErrorContains(t, err, "keyring is refused")
	must.True(t, bytes.Equal(before, r.saved()))
}

func TestVariablesWhoseKeyIsLostCanBeLeftOut(t *testing.T) {
	old, fresh := start(t, server.Config{}), start(t, server.Config{})
	must.NoError(t, old.put("db", "secret"))
	old.run(testutil.Job("web", 1))
	receipt := fresh.accepted(fresh.restore(old.backUp(), structs.RestoreOptions{DropLockedVariables: true}))
	must.SliceLen(t, 1, receipt.Warnings)
	must.NotNil(t, fresh.state().Job(key("web")))
	_, err := fresh.get("db", structs.Wait{})
	must.ErrorIs(t, err, structs.ErrNotFound)
	must.NoError(t, fresh.put("db", "new"))
}

func TestOneSurvivorBecomesANewCluster(t *testing.T) {
	c := startCluster(t, 3)
	survivor, former := c.servers[0], c.servers[1]
	must.NoError(t, survivor.put("db", "secret"))
	c.untilLevel(c.servers...)
	c.isolate(survivor)()
	must.NoError(t, survivor.Close())
	must.NoError(t, former.put("missed", "value"))
	seen := former.state().Index()
	must.NoError(t, c.servers[2].Close())
	_, err := former.SaveSnapshot(t.Context(), io.Discard, structs.ReadOptions{Stale: true})
	must.NoError(t, err, must.Sprint("a stale backup needs no quorum"))

	recoverIt := func() error {
		s, err := replica.OpenSurvivor(survivor.config.DataDir)
		must.NoError(t, err)
		defer s.Close()
		_, err = s.Recover()
		return err
	}
	// A folder in the way of the log's next file interrupts it after its snapshot is written.
	obstacle := filepath.Join(survivor.config.DataDir, "wal", "meta.json.new")
	s, err := replica.OpenSurvivor(survivor.config.DataDir)
	must.NoError(t, err)
	must.SliceLen(t, 3, s.Members)
	must.NoError(t, os.Mkdir(obstacle, 0o700))
	_, err = s.Recover()
	must.Error(t, err)
	must.NoError(t, s.Close())
	must.NoError(t, os.Remove(obstacle))
	_, err = server.New(survivor.config)
	must.ErrorContains(t, err, "was interrupted")
	must.NoError(t, recoverIt())

	c.restart(survivor)
	survivor.mustHave("db", "secret")
	must.Greater(t, seen, survivor.state().Index())
	_, err = former.Join(t.Context(), []string{survivor.address()})
	must.ErrorContains(t, err, "different clusters")
	members := []*member{survivor, c.add(), c.add()}
	c.untilVoters(survivor, members...)
	c.untilLevel(members...)
	for _, m := range members {
		m.mustHave("db", "secret")
	}
}
