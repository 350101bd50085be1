package client_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestVariablesWithCheckAndSet(t *testing.T) {
	r, ctx, key := newRig(t, ""), t.Context(), structs.VariableKey{Path: "app/db"}
	variable := structs.Variable{VariableInfo: structs.VariableInfo{VariableKey: key}, Items: map[string]string{"user": "ada", "empty": ""}}
	_, err := r.PutVariable(ctx, variable, structs.WriteOptions{IfModifyIndex: new(uint64(7))})
	must.ErrorIs(t, err, structs.ErrConflict)
	first, err := r.PutVariable(ctx, variable, structs.WriteOptions{IfModifyIndex: new(uint64(0))})
	must.NoError(t, err)
	_, err = r.PutVariable(ctx, variable, structs.WriteOptions{IfModifyIndex: new(uint64(0))})
	must.ErrorIs(t, err, structs.ErrConflict)
	variable.VariableInfo, err = r.PutVariable(ctx, variable, structs.WriteOptions{IfModifyIndex: &first.ModifyIndex})
	must.NoError(t, err)
	must.EqOp(t, first.CreateIndex, variable.CreateIndex)

	read, index, err := r.Variable(ctx, key, structs.Wait{After: first.ModifyIndex})
	must.NoError(t, err)
	must.Eq(t, &variable, read)
	must.EqOp(t, variable.ModifyIndex, index)
	listed, _, err := r.Variables(ctx, structs.VariableKey{Path: "app/"}, atOnce)
	must.NoError(t, err)
	must.Eq(t, []structs.VariableInfo{variable.VariableInfo}, listed)

	_, err = r.DeleteVariable(ctx, key, structs.WriteOptions{IfModifyIndex: &first.ModifyIndex})
	must.ErrorIs(t, err, structs.ErrConflict)
	r.settle(r.DeleteVariable(ctx, key, structs.WriteOptions{IfModifyIndex: &index}))
	_, deleted, err := r.Variable(ctx, key, structs.Wait{After: index})
	must.ErrorIs(t, err, structs.ErrNotFound)
	must.Greater(t, index, deleted)
}
