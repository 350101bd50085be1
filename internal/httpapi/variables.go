package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

var errNoLocks = structs.ErrInvalid.Withf("drover has no variable locks; use check-and-set, with the cas parameter")

func (c *call) variableKey(path string) structs.VariableKey {
	return structs.VariableKey{Namespace: c.namespace(), Path: path}
}

// variables orders by namespace and path, with a space between as it sorts before any letter of either.
func (c *call) variables(st *state.Snapshot, prefix string) listing[string, *structs.SealedVariable] {
	from := func(name string) iter.Seq[*structs.SealedVariable] {
		namespace, path, _ := strings.Cut(name, " ")
		return st.VariablesFrom(c.variableKey(prefix), structs.VariableKey{Namespace: namespace, Path: path})
	}
	l, caller := byName(from, func(v *structs.SealedVariable) string { return v.Namespace + " " + v.Path }, ""), c.caller()
	l.keep = func(v *structs.SealedVariable) bool { return caller.MayOnVariable(v.VariableKey, acl.List) }
	return l
}

func listVariables(c *call) error {
	return serveList(c, state.TopicVariables(c.namespace()), func(st *state.Snapshot) listing[string, *structs.SealedVariable] {
		l := c.variables(st, c.query.Get("prefix"))
		l.entry = func(v *structs.SealedVariable) any { return wire.FromVariableInfo(v.VariableInfo) }
		// Filters written for Nomad say VariableMetadata.Path.
		l.whole = func(v *structs.SealedVariable) any { return struct{ VariableMetadata any }{l.entry(v)} }
		return l
	})
}

func readVariable(c *call) error {
	wait, err := c.wait()
	if err != nil {
		return err
	}
	variable, index, err := c.Server.Variable(c.ctx, c.variableKey(c.id), wait)
	if index > 0 { // A client may wait for one that does not exist yet.
		c.setReadHeaders(index)
	}
	if errors.Is(err, structs.ErrNotFound) {
		return c.notFound("variable")
	}
	if err != nil {
		return err
	}
	return c.replyVariable(http.StatusOK, variable)
}

func (c *call) replyVariable(status int, variable *structs.Variable) error {
	c.w.Header().Set("Cache-Control", "no-store")
	if status == http.StatusOK {
		return c.reply(wire.FromVariable(variable))
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_ = json.NewEncoder(c.w).Encode(wire.FromVariable(variable)) // It fails only if the client is gone.
	return nil
}

func putVariable(c *call) error {
	variable, badBody := c.decodeVariable()
	cas, badCAS := c.optionalNumber("cas")
	if err := cmp.Or(badBody, badCAS, c.require(acl.OnVariable(variable.VariableKey, acl.Write))); err != nil {
		return err
	}
	info, err := c.Server.PutVariable(c.ctx, variable, structs.WriteOptions{IfModifyIndex: cas})
	if err != nil {
		return c.refuseVariable(variable.VariableKey, err)
	}
	c.setIndex(info.ModifyIndex)
	return c.replyVariable(http.StatusOK, &structs.Variable{VariableInfo: info, Items: variable.Items})
}

func (c *call) decodeVariable() (variable structs.Variable, err error) {
	if slices.ContainsFunc([]string{"lock-acquire", "lock-renew", "lock-release"}, c.query.Has) {
		return variable, errNoLocks
	}
	var req api.Variable
	if err := c.decode(maxOtherBody, &req); err != nil {
		return variable, err
	}
	variable.VariableKey, variable.Items = c.variableKey(c.id), req.Items
	if req.Lock != nil {
		return variable, errNoLocks
	}
	variable.Namespace, err = c.namespaceWith(req.Namespace)
	return variable, cmp.Or(err, c.checkID("Path", req.Path))
}

func deleteVariable(c *call) error {
	cas, err := c.optionalNumber("cas")
	if err != nil {
		return err
	}
	key := c.variableKey(c.id)
	if err := c.acknowledge(c.Server.DeleteVariable(c.ctx, key, structs.WriteOptions{IfModifyIndex: cas})); err != nil {
		return c.refuseVariable(key, err)
	}
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}

// refuseVariable answers a conflict with the current variable, or just its key if there is none.
// The items are only for a caller who may read them.
func (c *call) refuseVariable(key structs.VariableKey, refusal error) error {
	if !errors.Is(refusal, structs.ErrConflict) {
		return refusal
	}
	current, index, err := c.Server.Variable(c.ctx, key, structs.Wait{})
	if errors.Is(err, structs.ErrNotFound) {
		current = &structs.Variable{VariableInfo: structs.VariableInfo{VariableKey: key}}
	} else if err != nil {
		return err
	}
	if c.require(acl.OnVariable(key, acl.Read)) != nil {
		current.Items = nil
	}
	c.setIndex(index)
	return c.replyVariable(http.StatusConflict, current)
}
