package state_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/state"
)

// A leader adopts its batches, a follower replays them, and a third store
// changes roles and restarts from snapshots at random.
func TestReplayingEqualsAdopting(t *testing.T) {
	eachSeed(t, func(t *testing.T, a *author) {
		leader, follower, restless := state.NewStore(), state.NewStore(), state.NewStore()
		for range 25 {
			a.improvise(1 + a.random.IntN(10))
			a.Snapshot() // Listing records in mid-batch must not disturb it.
			a.improvise(a.random.IntN(10))
			batch := a.Seal()
			leader.Expect(batch)
			switch a.random.IntN(4) {
			case 0:
				restless.Expect(batch)
			case 1:
				must.NoError(t, restless.FSM().Restore(io.NopCloser(bytes.NewReader(saved(t, restless.Current())))))
			}
			for _, store := range []*state.Store{leader, follower, restless} {
				must.NoError(t, store.Commit(batch.Entry))
				must.EqOp(t, batch.Index(), store.Current().Index())
			}
			sameBytes(t, leader.Current(), follower.Current())
			sameBytes(t, leader.Current(), restless.Current())
			checkRecount(t, restless.Current())
		}
	})
}

func TestSaveAndLoad(t *testing.T) {
	a := newAuthor(1)
	a.improvise(300)
	a.do(a.putJob("a"), putNode("n1"))
	for range 1200 { // enough for several sections
		a.place("a", "n1")
	}
	before := a.Snapshot()
	after := loaded(t, saved(t, before))

	sameBytes(t, before, after)
	checkRecount(t, after)
	for _, id := range jobIDs {
		must.Eq(t, before.JobHistory(key(id)), after.JobHistory(key(id)))
		must.Eq(t, before.JobSummary(key(id)), after.JobSummary(key(id)))
		must.Eq(t, before.JobEvaluations(key(id)), after.JobEvaluations(key(id)))
	}
	must.Eq(t, before.JobAllocations(key("b")), after.JobAllocations(key("b")))
	must.Eq(t, slices.Collect(before.Nodes("")), slices.Collect(after.Nodes("")))
	must.Eq(t, slices.Collect(before.NodePools("")), slices.Collect(after.NodePools("")))
	must.Eq(t, slices.Collect(before.Namespaces("")), slices.Collect(after.Namespaces("")))
	allocs := after.JobAllocations(key("a"))
	must.EqOp(t, after.Job(key("a")), allocs[len(allocs)-1].Job, must.Sprint("a version is shared, not copied"))
}

func TestBadSnapshotsAreRefused(t *testing.T) {
	a := newAuthor(1)
	a.improvise(50)
	good := saved(t, a.Snapshot())
	version := bytes.IndexByte(good, '\n') + 1
	load := func(data []byte) error {
		_, err := state.Load(bytes.NewReader(data))
		return err
	}

	must.ErrorContains(t, load([]byte("some other program's snapshot")), "not a drover snapshot")
	must.ErrorContains(t, load(withByte(good, version, codec.FormatVersion+1)), "format version")
	for at := version + 1; at < len(good); at += 37 {
		must.ErrorContains(t, load(good[:at]), "damaged", must.Sprintf("cut at byte %d", at))
		must.ErrorContains(t, load(withByte(good, at, ^good[at])), "damaged", must.Sprintf("changed at byte %d", at))
	}
}

func withByte(data []byte, at int, value byte) []byte {
	data = slices.Clone(data)
	data[at] = value
	return data
}

func twoBatches() (first, second *state.Batch) {
	a := newAuthor(1)
	a.do(putNode("n1"))
	first = a.Seal()
	a.do(putNode("n2"))
	return first, a.Seal()
}

func TestEntriesOutOfOrderChangeNothing(t *testing.T) {
	first, second := twoBatches()
	store := state.NewStore()

	store.Expect(second)
	must.ErrorIs(t, store.Commit(second.Entry), state.ErrOutOfOrder)
	sameBytes(t, state.Empty(), store.Current())

	store.Expect(second) // The entry that commits need not be the one expected.
	must.NoError(t, store.Commit(first.Entry))
	must.ErrorIs(t, store.Commit(first.Entry), state.ErrOutOfOrder)
	must.Nil(t, store.Current().Node("n2"))

	must.NoError(t, store.Commit(second.Entry))
	must.NotNil(t, store.Current().Node("n2"))
}

func TestAnUnreadableEntryStopsTheStore(t *testing.T) {
	first, _ := twoBatches()
	good := first.Entry
	commandList := bytes.Index(good, []byte{0xc4, 1}) // one byte of binary
	for cause, entry := range map[string][]byte{
		"format version":         withByte(good, 0, codec.FormatVersion+1),
		"cut short":              good[:4],
		"cannot be read":         good[:len(good)-1],
		"command 255 is unknown": withByte(good, commandList+2, 255),
	} {
		t.Run(cause, func(t *testing.T) {
			store := state.NewStore()
			must.ErrorContains(t, store.Commit(entry), cause)
			must.ErrorContains(t, store.Commit(good), cause)
			sameBytes(t, state.Empty(), store.Current())
			_, err := store.FSM().Snapshot()
			must.ErrorContains(t, err, cause)
		})
	}
}
