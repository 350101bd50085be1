package ui

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// The limits on a posted form, which docs/ui.md lists.
const (
	maxJobForm   = 8 << 20
	maxOtherForm = 1 << 20
)

const allNamespaces = "*"

// visit is one request and its answer. A handler is called only once the request
// has been admitted, and either answers or returns an error.
type visit struct {
	*Config
	route route
	ctx   context.Context // of a read, it ends with the caller's rights
	w     http.ResponseWriter
	r     *http.Request

	query, form url.Values
	// badQuery is the first fault in a parameter that was asked for. It replaces the page.
	badQuery error

	st    *state.Snapshot
	stale bool // there is no leader, so st is only what this server last knew
}

func (v *visit) serve() (err error) {
	if v.query, err = url.ParseQuery(v.r.URL.RawQuery); err != nil {
		return structs.ErrInvalid.Withf("query string: %v", err)
	}
	if v.route.needs != nil {
		if err := v.admit(); err != nil {
			return err
		}
	}
	if err := v.readForm(); err != nil {
		return err
	}
	if v.route.needs != nil {
		if v.st, _, err = v.Server.Read(v.ctx, state.TopicAll(), structs.Wait{Stale: v.stale}); err != nil {
			return err
		}
	}
	if v.route.watch != nil && v.query.Has(watchParam) {
		return v.streamChanges()
	}
	return v.route.handle(v)
}

func (v *visit) reads() bool { return v.r.Method == http.MethodGet || v.r.Method == http.MethodHead }

func (v *visit) admit() error {
	v.stale = v.reads() && v.Server.Leader() == ""
	if v.Gate == nil {
		return nil
	}
	ctx, err := v.Gate.Admit(v.ctx, gate.Request{Secret: v.secret(), Rule: v.route.needs(v), Reads: v.reads(), Leaderless: v.stale})
	if err == nil {
		v.ctx = ctx
	}
	return err
}

func (v *visit) readForm() error {
	if v.r.Method != http.MethodPost {
		return nil
	}
	limit := int64(maxOtherForm)
	if v.r.URL.Path == runPath {
		limit = maxJobForm
	}
	body, err := v.Front.Body(v.w, v.r, limit)
	if err != nil {
		return err
	}
	if v.form, err = url.ParseQuery(string(body)); err != nil {
		return structs.ErrInvalid.Withf("form: %v", err)
	}
	return nil
}

// caller says what a list may show.
func (v *visit) caller() *acl.Caller { return gate.CallerOf(v.ctx) }

// require holds a visit to a further rule.
func (v *visit) require(rule acl.Rule) error { return gate.Require(v.ctx, rule) }

// may says whether to offer an action. The action's own route is what guards it.
func (v *visit) may(rule acl.Rule) bool { return v.require(rule) == nil }

func (v *visit) id() string { return v.r.PathValue("id") }

// key splits the path's NAME@NAMESPACE. A name may hold an "@", and a namespace may not.
func (v *visit) key() (namespace, name string) {
	name, namespace = v.r.PathValue("key"), v.query.Get("namespace")
	if at := strings.LastIndexByte(name, '@'); at >= 0 {
		name, namespace = name[:at], name[at+1:]
	}
	return cmp.Or(namespace, structs.DefaultNamespace), name
}

func (v *visit) jobKey() structs.JobKey {
	namespace, id := v.key()
	return structs.JobKey{Namespace: namespace, ID: id}
}

func (v *visit) serviceKey() structs.ServiceKey {
	namespace, name := v.key()
	return structs.ServiceKey{Namespace: namespace, Name: name}
}

func (v *visit) variableKey() structs.VariableKey {
	namespace, path := v.key()
	return structs.VariableKey{Namespace: namespace, Path: path}
}

// namespace is the one that a list is asked for.
func (v *visit) namespace() string { return cmp.Or(v.query.Get("namespace"), allNamespaces) }

// number returns a query parameter, or the fallback if it is absent or bad.
func (v *visit) number(name string, fallback int) int {
	if v.query.Get(name) == "" {
		return fallback
	}
	n, err := numberIn(v.query, name)
	if err != nil {
		v.badQuery = cmp.Or(v.badQuery, err)
		return fallback
	}
	return n
}

func numberIn(values url.Values, name string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(values.Get(name)))
	if err != nil || n < 0 {
		return 0, structs.ErrInvalid.Withf("%s: %s is not a whole number, 0 or more", name, fieldpath.Quote(values.Get(name)))
	}
	return n, nil
}

// choice returns a query parameter that must be one of some options, or "".
func choice[T ~string](v *visit, name string, options []T) T {
	chosen := T(v.query.Get(name))
	if chosen != "" && !slices.Contains(options, chosen) {
		v.badQuery = cmp.Or(v.badQuery, structs.ErrInvalid.Withf("%s: %s is not one of %v", name, fieldpath.Quote(string(chosen)), options))
		return ""
	}
	return chosen
}

func notFound(kind, id string) error {
	return structs.ErrNotFound.Withf("%s not found: %s", kind, fieldpath.Quote(id))
}
