package httpapi

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

// method is an HTTP method with its synonym, as an Allow header lists them.
type method string

const (
	get method = "GET, HEAD"
	put method = "PUT, POST"
	del method = "DELETE"
)

var methods = map[string]method{
	http.MethodGet: get, http.MethodHead: get, http.MethodPut: put, http.MethodPost: put, http.MethodDelete: del,
}

type route struct {
	method method
	// pattern is a path with at most one wildcard: {id} for a segment, or
	// {id...} for several. Unlike in [http.ServeMux], more may follow either.
	pattern string
	handle  func(*call) error
}

// lacks answers a route of Nomad's that would otherwise pass for part of a job's ID.
func lacks(feature string) func(*call) error {
	return func(*call) error { return structs.ErrNotFound.Withf("drover has no %s", feature) }
}

// router holds the resources, the most specific first.
type router []*resource

// resource is the routes that share a pattern.
type resource struct {
	prefix, wildcard, suffix string
	routes                   []route
}

func newRouter(routes []route) (r router) {
	byPattern := map[string]*resource{}
	for _, route := range routes {
		res := byPattern[route.pattern]
		if res == nil {
			prefix, rest, _ := strings.Cut(route.pattern, "{")
			wildcard, suffix, _ := strings.Cut(rest, "}")
			res = &resource{prefix: prefix, wildcard: wildcard, suffix: suffix}
			byPattern[route.pattern], r = res, append(r, res)
		}
		res.routes = append(res.routes, route)
	}
	slices.SortStableFunc(r, func(a, b *resource) int {
		return cmp.Or(len(b.prefix)-len(a.prefix), len(b.suffix)-len(a.suffix))
	})
	return r
}

// find returns a call's route, and sets its id. It matches the escaped path,
// so that the job "a%2Fplan" is not taken for the plan of job "a".
func (r router) find(c *call) (route, error) {
	path := c.r.URL.EscapedPath()
	for _, res := range r {
		if id, ok := res.match(path); ok {
			c.id, _ = url.PathUnescape(id) // EscapedPath returns only what can be unescaped.
			return res.routeFor(c)
		}
	}
	return route{}, structs.ErrNotFound.Withf("drover has no route %s", fieldpath.Quote(path))
}

func (res *resource) match(path string) (id string, ok bool) {
	id, ok = strings.CutPrefix(path, res.prefix)
	if !ok || res.wildcard == "" {
		return "", ok && id == ""
	}
	id, ok = strings.CutSuffix(id, res.suffix)
	return id, ok && id != "" && (strings.HasSuffix(res.wildcard, "...") || !strings.Contains(id, "/"))
}

func (res *resource) routeFor(c *call) (route, error) {
	var allowed []string
	for _, route := range res.routes {
		if route.method == methods[c.r.Method] {
			return route, nil
		}
		allowed = append(allowed, string(route.method))
	}
	allow := strings.Join(allowed, ", ")
	c.w.Header().Set("Allow", allow)
	return route{}, errMethod.Withf("%s takes %s, not %s", res.routes[0].pattern, allow, fieldpath.Quote(c.r.Method))
}
