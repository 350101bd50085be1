package state_test

import (
	"testing"
	"testing/synctest"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func variableKey(path string) structs.VariableKey { return structs.VariableKey{Path: path}.OrDefault() }

func putVariable(path string) state.Command { return putVariableIn(structs.DefaultNamespace, path) }

func putVariableIn(namespace, path string) state.Command {
	info := structs.VariableInfo{VariableKey: structs.VariableKey{Namespace: namespace, Path: path}}
	return state.PutVariable{Variable: &structs.SealedVariable{VariableInfo: info, KeyID: "k", Sealed: []byte(path)}}
}

func TestVariablesAreListedByPrefix(t *testing.T) {
	a := newAuthor(1)
	a.do(putVariableIn("x", "a"), putVariableIn("x", "a/b"), putVariableIn("x", "b"), putVariableIn("xy", "a"), putVariableIn("w", "c"))
	s := loaded(t, saved(t, a.Snapshot()))
	for prefix, want := range map[structs.VariableKey][]string{
		{Namespace: "x"}:             {"x a", "x a/b", "x b"},
		{Namespace: "x", Path: "a/"}: {"x a/b"},
		{Namespace: "*", Path: "a"}:  {"x a", "x a/b", "xy a"},
		{Namespace: "v"}:             nil,
	} {
		var got []string
		for variable := range s.Variables(prefix) {
			got = append(got, variable.Namespace+" "+variable.Path)
		}
		must.Eq(t, want, got)
	}
}

func TestVariablesWakeTheirOwnTopics(t *testing.T) {
	for want, command := range map[string]state.Command{
		"all here old": state.DeleteVariable{Key: variableKey("old")},
		"all here new": putVariable("new"),
		"all here":     putVariable("third"),
		"all":          putVariableIn("other", "old"),
	} {
		t.Run(want, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWatched(t)
				commit := func() { must.NoError(t, w.store.Commit(w.Seal().Entry)) }
				w.topics = map[string]state.Topic{
					"all": state.TopicVariables("*"), "here": state.TopicVariables(structs.DefaultNamespace),
					"old": state.TopicVariable(variableKey("old")), "new": state.TopicVariable(variableKey("new")),
				}
				w.do(putVariable("old"))
				commit()
				w.do(command)
				must.EqOp(t, want, w.wokenBy(t.Context(), commit))
			})
		})
	}
}
