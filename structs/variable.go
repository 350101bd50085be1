package structs

import (
	"cmp"
	"time"
)

// VariableKey names a variable. An empty Namespace means the default one.
type VariableKey struct {
	Namespace string // that it is in
	Path      string // such as "nomad/jobs/web"
}

// OrDefault returns the key with its namespace filled in.
func (k VariableKey) OrDefault() VariableKey {
	return VariableKey{cmp.Or(k.Namespace, DefaultNamespace), k.Path}
}

// VariableInfo is all of a variable but its items.
type VariableInfo struct {
	VariableKey
	CreateTime  time.Time // when it was created
	ModifyTime  time.Time // when it last changed
	CreateIndex uint64    // of the change that created it
	ModifyIndex uint64    // of the last change to it
}

// Variable is a set of secret items under one path.
type Variable struct {
	VariableInfo
	Items map[string]string // by name; at most 64 KiB in all
}

// SealedVariable is a variable as the state, the log and snapshots hold it.
type SealedVariable struct {
	VariableInfo
	KeyID  string // of the key that opens it
	Sealed []byte // its items, encrypted
}
