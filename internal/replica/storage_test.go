package replica

import (
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/state"
)

func mustOpenStorage(t *testing.T, dir string) *storage {
	t.Helper()
	s, err := openStorage(dir, state.NewStore().FSM(), hclog.NewNullLogger())
	must.NoError(t, err)
	return s
}

func saveSnapshot(t *testing.T, to raft.SnapshotStore, index, term uint64) {
	t.Helper()
	sink, err := to.Create(raft.SnapshotVersionMax, index, term, raft.Configuration{}, 1, nil)
	must.NoError(t, err)
	must.NoError(t, state.Empty().Save(sink))
	must.NoError(t, sink.Close())
}

func TestInstallingASnapshotKeepsOnlyALogThatGoesOnFromIt(t *testing.T) {
	for _, c := range []struct{ index, term, wantLast uint64 }{{4, 1, 6}, {4, 2, 0}, {6, 1, 0}, {9, 1, 0}} {
		s := mustOpenStorage(t, t.TempDir())
		store(t, s.log, 1, 6, 1)
		saveSnapshot(t, s.snapshots, c.index, c.term)
		must.NoError(t, s.log.DeleteRange(1, 6))
		mustRead(t, s.disk, c.index+1, c.wantLast, 1)
		must.NoError(t, s.closers.close())
	}
}

func TestAStopBeforeASnapshotWasRecordedDoesNoHarm(t *testing.T) {
	dir := t.TempDir()
	s := mustOpenStorage(t, dir)
	store(t, s.log, 1, 3, 1)
	saveSnapshot(t, s.snapshots.(*diskSnapshots).FileSnapshotStore, 20, 1)
	must.NoError(t, s.closers.close())

	s = mustOpenStorage(t, dir)
	store(t, s.log, 21, 22, 1)
	mustRead(t, s.disk, 21, 22, 1)
	must.NoError(t, s.closers.close())
}
