package server_test

import (
	"testing"
	"testing/synctest"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func (r *rig) serve(alloc *structs.Allocation, services ...string) {
	report := structs.AllocReport{ID: alloc.ID, Status: structs.ClientRunning}
	for _, name := range services {
		report.Endpoints = append(report.Endpoints, structs.Endpoint{Name: name})
	}
	r.accepted(r.ReportAllocations(r.t.Context(), testutil.Auth(alloc.NodeID), []structs.AllocReport{report}))
}

// lookupAcross blocks on a lookup, which must sleep through one change and wake for the next.
func (r *rig) lookupAcross(lookup structs.Lookup, other, own func()) (structs.Found, error) {
	r.t.Helper()
	_, index, err := r.Lookup(r.t.Context(), testutil.Auth("n1"), lookup, structs.Wait{})
	must.NoError(r.t, err)
	answers := make(chan structs.Found, 1)
	go func() {
		var found structs.Found
		found, _, err = r.Lookup(r.t.Context(), testutil.Auth("n1"), lookup, structs.Wait{After: index})
		answers <- found
	}()
	for want, change := range []func(){other, own} {
		synctest.Wait()
		change()
		synctest.Wait()
		must.EqOp(r.t, want, len(answers))
	}
	return <-answers, err
}

func TestALookupWakesOnlyForItsAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, server.Config{})
		r.join("n1")
		r.run(testutil.Job("web", 1))
		alloc := r.awaitLive("web", 1)[0]
		across := func(kind structs.LookupKind, other, own func()) structs.Found {
			found, err := r.lookupAcross(structs.Lookup{AllocID: alloc.ID, Kind: kind, Name: "db"}, other, own)
			must.NoError(t, err)
			return found
		}
		put := func(path string) func() { return func() { r.putVariable(path) } }
		serve := func(names ...string) func() { return func() { r.serve(alloc, names...) } }
		purge := func() {
			r.accepted(r.DeleteVariable(t.Context(), structs.VariableKey{Path: "db"}, structs.WriteOptions{}))
		}

		must.Eq(t, variableAt("db").Items, across(structs.LookupVariable, put("other"), put("db")).Variable.Items)
		must.Nil(t, across(structs.LookupVariable, put("other"), purge).Variable)
		must.SliceLen(t, 1, across(structs.LookupVariables, serve("cache"), put("db/a")).Variables)
		must.SliceLen(t, 1, across(structs.LookupService, serve("queue"), serve("db")).Instances)
		must.SliceEmpty(t, across(structs.LookupService, serve("db", "cache"), serve("cache")).Instances)
		must.SliceLen(t, 2, across(structs.LookupServices, serve("cache"), serve("cache", "db")).Services)

		finish := func() { r.report(alloc, structs.ClientComplete) }
		found, err := r.lookupAcross(structs.Lookup{AllocID: alloc.ID, Kind: structs.LookupVariable, Name: "db"}, finish, put("db"))
		must.ErrorContains(t, err, "has finished")
		must.Nil(t, found.Variable)
	})
}

func TestALookupIsForANodesOwnAllocation(t *testing.T) {
	r := start(t, server.Config{})
	r.join("n1")
	r.run(testutil.Job("web", 1))
	r.join("n2")
	id := r.awaitLive("web", 1)[0].ID
	ask := func(auth structs.NodeAuth, allocID string, kind structs.LookupKind) error {
		_, _, err := r.Lookup(t.Context(), auth, structs.Lookup{AllocID: allocID, Kind: kind}, structs.Wait{})
		return err
	}
	must.NoError(t, ask(testutil.Auth("n1"), id, structs.LookupServices))
	must.ErrorIs(t, ask(structs.NodeAuth{ID: "n1", Secret: "wrong"}, id, structs.LookupServices), structs.ErrDenied)
	must.ErrorIs(t, ask(testutil.Auth("n2"), id, structs.LookupServices), structs.ErrDenied)
	must.ErrorIs(t, ask(testutil.Auth("n1"), "nope", structs.LookupServices), structs.ErrNotFound)
	must.ErrorIs(t, ask(testutil.Auth("n1"), id, "secret"), structs.ErrInvalid)
}
