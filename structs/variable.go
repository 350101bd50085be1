package structs

import (
	"cmp"
	"time"
)

// VariableKey names a variable. An empty Namespace means the default one.
type VariableKey struct {
	Namespace string
	Path      string
}

// OrDefault returns the key with its namespace filled in.
func (k VariableKey) OrDefault() VariableKey {
	return VariableKey{cmp.Or(k.Namespace, DefaultNamespace), k.Path}
}

// VariableInfo is all of a variable but its items.
type VariableInfo struct {
	VariableKey
	CreateTime  time.Time
	ModifyTime  time.Time
	CreateIndex uint64
	ModifyIndex uint64
}

// Variable is a set of secret items under one path.
type Variable struct {
	VariableInfo
	Items map[string]string
}

// SealedVariable is a variable as the state, the log and snapshots hold it.
type SealedVariable struct {
	VariableInfo
	KeyID  string // of the key that opens it
	Sealed []byte // its items, encrypted
}
