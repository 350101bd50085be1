package httpapi_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/hashicorp/nomad/api/contexts"
	"github.com/shoenig/test/must"
)

func secret(namespace, path string) *api.Variable {
	return &api.Variable{Namespace: namespace, Path: path, Items: api.VariableItems{"password": "hunter2"}}
}

func conflictIn(t *testing.T, err error) *api.Variable {
	t.Helper()
	conflict, ok := errors.AsType[api.ErrCASConflict](err)
	must.True(t, ok, must.Sprint(err))
	return conflict.Conflict
}

func TestAVariablesLife(t *testing.T) {
	vars := newCluster(t).Variables()
	_, missing, err := vars.Peek("app/db", nil)
	must.NoError(t, err)
	created := got(vars.CheckedCreate(secret("", "app/db"), nil))(t)
	must.Between(t, 1, missing.LastIndex, created.ModifyIndex-1)
	must.Eq(t, created, got(vars.Read("app/db", &api.QueryOptions{WaitIndex: missing.LastIndex}))(t))

	_, _, err = vars.CheckedCreate(secret("", "app/db"), nil)
	must.Eq(t, created, conflictIn(t, err))
	updated := got(vars.CheckedUpdate(created, nil))(t)
	_, err = vars.CheckedDelete("app/db", created.ModifyIndex, nil)
	must.Eq(t, updated, conflictIn(t, err))
	_, err = vars.CheckedDelete("app/db", updated.ModifyIndex, nil)
	must.NoError(t, err)
	_, _, err = vars.CheckedUpdate(updated, nil)
	must.Eq(t, &api.Variable{Namespace: "default", Path: "app/db"}, conflictIn(t, err))
}

func TestVariablesArePagedAndFiltered(t *testing.T) {
	c := newCluster(t)
	c.send("PUT /v1/namespace/default-b", "{}").mustBe(t, http.StatusOK, "")
	for _, v := range []*api.Variable{secret("", "a/1"), secret("", "a/2"), secret("", "b"), secret("default-b", "a/0")} {
		got(c.Variables().Create(v, nil))(t)
	}
	for want, q := range map[string]api.QueryOptions{
		"a/1 a/2 b":   {},
		"a/1 a/2":     {Prefix: "a/"},
		"b a/2 a/1":   {Reverse: true},
		"a/1 a/2 a/0": {Namespace: "*", Prefix: "a"},
		"a/2":         {Filter: `Path == "a/2"`},
		"b":           {Filter: `VariableMetadata.Path == "b"`},
	} {
		var paths []string
		for q.PerPage = 1; len(paths) == 0 || q.NextToken != ""; {
			page, meta, err := c.Variables().List(&q)
			must.NoError(t, err)
			paths, q.NextToken = append(paths, page[0].Path), meta.NextToken
		}
		must.EqOp(t, want, strings.Join(paths, " "))
	}
	must.StrNotContains(t, c.send("GET /v1/vars", "").body, "password")
	must.Eq(t, []string{"b"}, got(c.Search().PrefixSearch("b", contexts.Variables, nil))(t).Matches[contexts.Variables])
}

func TestBadVariablesAreRefused(t *testing.T) {
	c, items := newCluster(t), `"Items": {"a": "b"}`
	for want, request := range map[string][2]string{
		"no variable locks":       {"a?lock-acquire", items},
		"use check-and-set":       {"a", `"Lock": {}, ` + items},
		"is not a variable's":     {"a.b", items},
		"there are none":          {"a", ""},
		"the limit is 65536":      {"a", `"Items": {"a": "` + strings.Repeat("x", 64<<10) + `"}`},
		`"team" does not exist`:   {"a?namespace=team", items},
		`the body has "x", and`:   {"a?namespace=y", `"Namespace": "x", ` + items},
		`Path: the body has "b"`:  {"a", `"Path": "b", ` + items},
		`cas: "x" is not a whole`: {"a?cas=x", items},
	} {
		c.send("PUT /v1/var/"+request[0], "{"+request[1]+"}").mustBe(t, http.StatusBadRequest, want)
	}
	c.send("GET /v1/var/a", "").mustBe(t, http.StatusNotFound, "variable not found")
	c.send("DELETE /v1/var/a", "").mustBe(t, http.StatusNoContent, "")
}
