package state_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/internal/backup/contents"
	"github.com/drover-sched/drover/internal/replica"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file makes the fixtures of the present format.

const fixtureSecret = "what a variable holds"

// everyCommand applies each kind of command, and leaves a record of each kind under a name.
func (a *author) everyCommand(name string, sealed structs.SealedVariable) (used []state.Command) {
	do := func(commands ...state.Command) {
		a.do(commands...)
		used = append(used, commands...)
	}
	const gone = "gone"
	job, eval, deployment, running, lost, done := key(name), a.ids.New(), a.ids.New(), a.ids.New(), a.ids.New(), a.ids.New()
	for _, name := range []string{gone, name} {
		do(a.putJob(name))
		do(putNode(name), state.PutNamespace{Namespace: &structs.Namespace{Name: name}}, state.PutNodePool{Pool: &structs.NodePool{Name: name}})
		variable := sealed
		variable.VariableKey = variableKey(name)
		do(state.PutVariable{Variable: &variable}, state.PutAnswer{Answer: state.Answer{Slot: name, Seq: 7, Encoded: []byte{1}}})
		do(state.PutVolume{Volume: structs.DynamicVolume{VolumeSpec: structs.VolumeSpec{ID: name, NodeID: name}}},
			state.PutVolumeSnapshot{Snapshot: structs.VolumeSnapshot{ID: name, VolumeID: name, NodeID: name}})
		do(state.PutPolicy{Policy: structs.ACLPolicy{Name: name}}, state.PutRole{Role: structs.ACLRole{ID: name, Name: name}},
			state.PutToken{Token: structs.ACLToken{AccessorID: name}, SecretHash: state.HashSecret(name), Bootstrap: true})
		do(state.PutWindow{Window: &structs.Window{
			WindowSpec: structs.WindowSpec{Name: name, Nodes: []string{name}, Start: a.now, Duration: time.Hour, ForceAfter: time.Minute},
			Machines:   []structs.Machine{{NodeID: name, Mode: structs.MachineScheduled}},
		}})
	}
	do(state.SetNodeState{ID: name, Status: structs.NodeReady}, putEval(eval, name, structs.EvalBlocked))
	plan := &structs.Plan{Job: job, EvalID: eval, Deployment: &structs.Deployment{
		ID: deployment, Job: job, Status: structs.DeploymentRunning, Groups: []structs.DeploymentGroup{{Name: "app", DesiredTotal: 3}},
	}}
	for i, id := range []string{running, lost, done} {
		plan.Placements = append(plan.Placements, structs.Placement{ID: id, NodeID: name, Group: "app", Index: i, Size: structs.Size{CPU: 100}})
	}
	do(state.ApplyPlan{Plan: plan}, state.SetQueued{Job: job, Queued: map[string]int{"app": 2}})
	do(reportServing(running, structs.ClientRunning, structs.Endpoint{Name: name, Port: 80}), report(done, structs.ClientFailed))
	do(state.SetHealth{IDs: []string{running}, Health: structs.Healthy}, state.MarkUnknown{IDs: []string{lost}})
	do(state.WishAllocs{IDs: []string{lost}, Wish: structs.WishRetry}, state.SetFollowup{IDs: []string{lost}, EvalID: eval})
	do(state.PromoteDeployment{ID: deployment, Groups: []string{"app"}}, state.SetDeploymentStatus{ID: deployment, Status: structs.DeploymentPaused})
	do(state.SetStable{Job: job, Stable: true}, state.SetLaunched{Job: job, Time: a.now}, state.Forget{Job: job, Allocs: []string{done}})
	do(state.SetDrain{ID: name, Drain: structs.Drain{Status: structs.DrainActive}, Ineligible: true},
		state.SetVolumeClaims{Job: job, Put: []structs.VolumeClaim{{ID: name, VolumeID: name}}},
		state.SetSchedulerConfig{Config: structs.SchedulerConfig{Algorithm: structs.AlgorithmSpread, ReserveAfter: time.Minute}})
	do(state.SetNodeMaintenance{ID: name, Maintenance: structs.NodeMaintenance{Window: name, Open: true}},
		state.SetMachines{Window: name, Machines: []structs.Machine{{NodeID: name, NodeName: name, Mode: structs.MachineDraining}}},
		state.PutOffers{Window: name, Offers: []structs.Offer{{Job: job, JobIndex: 1, Status: structs.OfferDecline, Reason: "no room", Automatic: true}}})
	do(state.SetGate{Job: job, Gate: structs.Gate{Shut: true, Since: a.now, Met: []structs.Dependency{{Job: gone, Until: structs.UntilComplete}}, Queued: true}},
		state.SetMoves{AllocIDs: []string{running}, NodeIDs: []string{name}}, state.WaiveShutdownDelay{IDs: []string{running}},
		state.PutNamespace{Namespace: &structs.Namespace{Name: name, Quota: structs.Quota{CPU: new(0), MemoryMB: new(512)}, Weight: 2}})
	do(state.DeleteWindow{Name: gone}, state.DeleteVariable{Key: variableKey(gone)}, state.ForgetAnswers{Slots: []string{gone}}, state.ForgetVolumeSnapshot{ID: gone},
		state.ForgetVolume{ID: gone}, state.DeleteTokens{AccessorIDs: []string{gone}}, state.DeleteRole{ID: gone}, state.DeletePolicy{Name: gone},
		state.PurgeJob{Job: key(gone)}, state.PurgeNode{ID: gone}, state.DeleteNamespace{Name: gone}, state.DeleteNodePool{Name: gone})
	return used
}

func TestTheFixturesAreMadeWithEveryCommand(t *testing.T) {
	used := map[reflect.Type]bool{}
	for _, command := range newAuthor(1).everyCommand("a", structs.SealedVariable{}) {
		used[reflect.TypeOf(command)] = true
	}
	for _, command := range state.CommandTypes {
		must.True(t, used[reflect.TypeOf(command)], must.Sprintf("everyCommand lacks %T", command))
	}
}

// openFolder returns once a store has all that a data folder holds.
func openFolder(t *testing.T, dir string, snapshotBytes int) (*replica.Replica, *replica.Office, *state.Store) {
	store := state.NewStore()
	r, err := replica.Open(replica.Config{DataDir: dir, Logger: hclog.NewNullLogger(), SnapshotBytes: snapshotBytes}, store)
	must.NoError(t, err)
	office, err := r.AwaitOffice(t.Context())
	must.NoError(t, err)
	return r, office, store
}

// writeFixture leaves every kind of record in the folder's snapshot, and then a restore and every command in its log.
func writeFixture(t *testing.T, into string) {
	dir, a := t.TempDir(), newAuthor(1)
	r, office, _ := openFolder(t, dir, 1)
	var sealed structs.SealedVariable
	var err error
	sealed.KeyID, sealed.Sealed, err = r.Keys().Seal([]byte(fixtureSecret), "")
	must.NoError(t, err)
	a.everyCommand("early", sealed)
	must.NoError(t, office.Commit(a.Seal()))
	must.Wait(t, wait.InitialSuccess(wait.BoolFunc(func() bool {
		taken, _ := filepath.Glob(filepath.Join(dir, "snapshots", "*[0-9]"))
		return len(taken) > 0
	}), wait.Timeout(time.Minute), wait.Gap(time.Millisecond)))
	must.NoError(t, r.Close())

	r, office, store := openFolder(t, dir, 0)
	restore := append(state.Restore{LeastIndex: 1000, LostKeys: []string{"unused"}}.Header(), saved(t, store.Current())...)
	must.NoError(t, office.CommitFrom(bytes.NewReader(restore), int64(len(restore))))
	a.Writer = state.NewWriter(store.Current())
	a.everyCommand("late", sealed)
	must.NoError(t, office.Commit(a.Seal()))
	must.NoError(t, r.Close())

	file, err := contents.Pack(store.Current(), a.now)
	must.NoError(t, err)
	var backup bytes.Buffer
	must.NoError(t, file.Save(&backup))
	expected, err := json.MarshalIndent(withoutEmpties(holdings(t, store.Current())), "", " ")
	must.NoError(t, err)
	must.NoError(t, os.MkdirAll(into, 0o755))
	for name, data := range map[string][]byte{
		fixtureFolder: archive(t, dir), fixtureBackup: backup.Bytes(), fixtureExpected: append(expected, '\n'),
		fixtureCommands: []byte(strings.Join(commandNames(), "\n") + "\n"),
	} {
		must.NoError(t, os.WriteFile(filepath.Join(into, name), data, 0o644))
	}
}

// archive leaves out most of the zeros that a segment of the log is allocated with.
func archive(t *testing.T, dir string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	files := tar.NewWriter(zipped)
	must.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		must.NoError(t, err)
		data = data[:min(len(data), len(bytes.TrimRight(data, "\x00"))+4096)]
		must.NoError(t, files.WriteHeader(&tar.Header{Name: path, Mode: 0o600, Size: int64(len(data))}))
		_, err = files.Write(data)
		return err
	}))
	must.NoError(t, files.Close())
	must.NoError(t, zipped.Close())
	return out.Bytes()
}

// withoutEmpties returns decoded JSON without the fields that say nothing, or nil if none is left.
func withoutEmpties(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if value[name] = withoutEmpties(field); value[name] == nil {
				delete(value, name)
			}
		}
		if len(value) == 0 {
			return nil
		}
	case []any:
		for i, item := range value {
			value[i] = withoutEmpties(item)
		}
	case nil:
	default:
		if reflect.ValueOf(value).IsZero() || value == (time.Time{}).Format(time.RFC3339) {
			return nil
		}
	}
	return value
}
