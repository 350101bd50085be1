package server_test

import (
	"context"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// A first attempt may be held up in a paused server or a partition until long after its repeat was answered.
func TestAnAttemptThatArrivesAfterItsRepeatChangesNothing(t *testing.T) {
	c := startCluster(t, 3)
	m, a := c.other(c.leader()), structs.VariableKey{Path: "a"}
	attempt := func(slot string, number uint32) context.Context {
		return rpc.WithRequestID(t.Context(), rpc.RequestID{Slot: slot, Seq: 1, Attempt: number})
	}
	m.accepted(m.DeleteVariable(attempt("delete", 2), a, structs.WriteOptions{})) // There is none yet.
	must.NoError(t, m.put("a", "kept"))
	m.accepted(m.DeleteVariable(attempt("delete", 1), a, structs.WriteOptions{}))
	m.mustHave("a", "kept")

	create := func(number uint32) error {
		variable := structs.Variable{VariableInfo: structs.VariableInfo{VariableKey: a}, Items: map[string]string{"value": "refused"}}
		_, err := m.PutVariable(attempt("create", number), variable, structs.WriteOptions{IfModifyIndex: new(uint64(0))})
		return err
	}
	must.ErrorIs(t, create(2), structs.ErrConflict)
	m.accepted(m.DeleteVariable(t.Context(), a, structs.WriteOptions{}))
	must.ErrorIs(t, create(1), structs.ErrConflict)
	_, err := m.get("a", structs.Wait{})
	must.ErrorIs(t, err, structs.ErrNotFound)
	c.untilLevel(c.servers...)
}
