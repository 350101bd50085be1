package structs

import "time"

// SnapshotInfo describes a backup of the cluster's state.
type SnapshotInfo struct {
	FormatVersion int       // of the state in it
	Index         uint64    // of the last change that it holds
	CreateTime    time.Time // when it was taken
	KeyIDs        []string  // of the keys that its variables need, which it does not hold
}

// RestoreOptions says what to do about a backup whose variables need keys that the cluster lacks.
type RestoreOptions struct {
	// Keyring is a saved keyring, whose keys are added to the cluster's.
	Keyring []byte
	// DropLockedVariables leaves out the variables whose keys are still missing,
	// where the restore would otherwise be refused.
	DropLockedVariables bool
}
