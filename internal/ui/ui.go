// Package ui serves the web UI: pages that are rendered on the server, and forms
// that post back to it. Small scripts keep the pages current; nothing needs them.
//
// routes.go lists every page and action with the rule of package acl that it is held to.
// A handler gathers a typed view from one snapshot of the state, and a file in templates/
// prints it. Every list is cut into pages, so no page grows with the cluster.
package ui

import (
	"net/http"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/server"
)

// Config says what a UI shows.
type Config struct {
	Server *server.Server // nil on an agent that is only a node
	Gate   *gate.Gate     // nil unless access control is on
	Front  Front
	Logger hclog.Logger

	Version string
	// Servers are the RPC addresses that an agent without a server was given. Its one page points to their hosts.
	Servers []string
}

// Front is the HTTP API, which stands before the UI. It has already applied its
// limits to a request, and refused one that comes from another origin.
type Front interface {
	// Secret returns the token in a request's headers, or "".
	Secret(*http.Request) string
	// Body reads at most limit bytes, and counts them against the API's budget.
	Body(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error)
	// Status returns the HTTP status of an error.
	Status(error) int
}

// contentPolicy allows the UI's own files, and no inline script or style.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Serves reports whether a path is the UI's.
func Serves(path string) bool { return path == "/" || path == "/ui" || strings.HasPrefix(path, "/ui/") }

// New returns the handler of the paths that [Serves] accepts.
func New(config Config) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ui/static/{name}", serveAsset)
	table := routes
	if config.Server == nil {
		table = routesWithoutServer
	}
	for _, route := range table {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			v := &visit{Config: &config, route: route, ctx: r.Context(), w: w, r: r}
			if err := v.serve(); err != nil {
				v.fail(err)
			}
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Frame-Options", "DENY")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin") // With no-referrer, forms would be sent with the origin "null".
		header.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}
