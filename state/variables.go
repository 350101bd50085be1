package state

import (
	"bytes"
	"iter"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// PutVariable creates or replaces a variable.
type PutVariable struct {
	Variable *structs.SealedVariable // its times and indexes are set as it is stored
}

func (c PutVariable) apply(w *Writer) {
	variable := *c.Variable
	variable.CreateTime, variable.CreateIndex = w.time, w.Index()
	variable.ModifyTime, variable.ModifyIndex = w.time, w.Index()
	if old := w.Variable(variable.VariableKey); old != nil {
		variable.CreateTime, variable.CreateIndex = old.CreateTime, old.CreateIndex
	}
	*w.variables.edit(variable.VariableKey) = &variable
	w.touchVariable(variable.VariableKey)
}

// DeleteVariable forgets a variable.
type DeleteVariable struct {
	Key structs.VariableKey // of the variable
}

func (c DeleteVariable) apply(w *Writer) {
	w.variables.delete(c.Key)
	w.touchVariable(c.Key)
}

// Variable returns a variable.
func (v *View) Variable(key structs.VariableKey) *structs.SealedVariable {
	return orZero(v.variables.get(key))
}

// Variables yields, in key order, the variables of a namespace, or with "*" of
// all, whose paths start with a prefix's.
func (s *Snapshot) Variables(prefix structs.VariableKey) iter.Seq[*structs.SealedVariable] {
	return s.VariablesFrom(prefix, structs.VariableKey{})
}

// VariablesFrom is Variables, starting at a key.
func (s *Snapshot) VariablesFrom(prefix, from structs.VariableKey) iter.Seq[*structs.SealedVariable] {
	everywhere := prefix.Namespace == everyNamespace
	if !everywhere && bytes.Compare(encodeVariableKey(from), encodeVariableKey(prefix)) < 0 {
		from = prefix
	}
	return func(yield func(*structs.SealedVariable) bool) {
		for variable := range present(s.variables.from(from), orZero) {
			wanted := (everywhere || variable.Namespace == prefix.Namespace) && strings.HasPrefix(variable.Path, prefix.Path)
			if !wanted && !everywhere || wanted && !yield(variable) {
				return
			}
		}
	}
}

func encodeVariableKey(key structs.VariableKey) []byte {
	return encodeName(key.Namespace + "\x00" + key.Path)
}
