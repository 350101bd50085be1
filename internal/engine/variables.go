package engine

import (
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// PutVariable stores a variable that is already valid and sealed. If an index
// is given, it must be the current one's ModifyIndex, or 0 if there is none.
func (e *Engine) PutVariable(variable *structs.SealedVariable, ifModifyIndex *uint64) (structs.VariableInfo, error) {
	if err := e.checkVariable(variable.VariableKey, ifModifyIndex); err != nil {
		return structs.VariableInfo{}, err
	}
	e.write(nil, state.PutVariable{Variable: variable})
	return e.state.Variable(variable.VariableKey).VariableInfo, nil
}

// DeleteVariable deletes a variable, if it exists. An index is checked as by PutVariable.
func (e *Engine) DeleteVariable(key structs.VariableKey, ifModifyIndex *uint64) (structs.Receipt, error) {
	if err := e.checkVariable(key, ifModifyIndex); err != nil || e.state.Variable(key) == nil {
		return e.write(nil), err
	}
	return e.write(nil, state.DeleteVariable{Key: key}), nil
}

func (e *Engine) checkVariable(key structs.VariableKey, ifModifyIndex *uint64) error {
	switch current := e.state.Variable(key); {
	case e.state.Namespace(key.Namespace) == nil:
		return structs.ErrInvalid.Withf("namespace %.128q does not exist; create it first", key.Namespace)
	case ifModifyIndex == nil:
	case current == nil && *ifModifyIndex != 0:
		return structs.ErrConflict.Withf("variable %.128q does not exist, so it has no modify index %d", key.Path, *ifModifyIndex)
	case current != nil && *ifModifyIndex != current.ModifyIndex:
		return structs.ErrConflict.Withf("variable %q has modify index %d, not %d", key.Path, current.ModifyIndex, *ifModifyIndex)
	}
	return nil
}
