// Package contents puts a state into a backup, and takes one out. It is apart from
// package backup so that a client can check a file without linking the store.
package contents

import (
	"io"
	"maps"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/backup"
	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Pack returns the backup of a state.
func Pack(st *state.Snapshot, now time.Time) (*backup.File, error) {
	return backup.New(structs.SnapshotInfo{
		FormatVersion: codec.FormatVersion, Index: st.Index(), CreateTime: now.UTC(), KeyIDs: slices.Sorted(maps.Keys(VariablesByKey(st))),
	}, st.Save)
}

// Unpack reads and checks a whole backup.
func Unpack(in io.Reader) (st *state.Snapshot, meta backup.Meta, err error) {
	meta, err = backup.Read(in, func(meta backup.Meta, saved io.Reader) (err error) {
		if meta.FormatVersion > codec.FormatVersion {
			return structs.ErrInvalid.Withf("the snapshot has format version %d, and this release of drover reads up to %d",
				meta.FormatVersion, codec.FormatVersion)
		}
		if st, err = state.Load(saved); err != nil {
			return structs.ErrInvalid.Withf("%v", err)
		}
		return nil
	})
	if err != nil {
		return nil, meta, err
	}
	return st, meta, nil
}

// VariablesByKey counts the variables that each key has sealed.
func VariablesByKey(st *state.Snapshot) map[string]int {
	counts := map[string]int{}
	for variable := range st.Variables(structs.VariableKey{Namespace: "*"}) {
		counts[variable.KeyID]++
	}
	return counts
}
