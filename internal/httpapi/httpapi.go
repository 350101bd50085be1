// Package httpapi serves Nomad's /v1 HTTP API, and drover's node protocol, as a
// thin layer on a server.
//
// routes.go lists every route, and rules.go what each needs of its caller. Handlers lie
// in a file for each resource, and package wire converts between records and their JSON shapes.
package httpapi

import (
	"net/http"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/ui"
	"github.com/drover-sched/drover/server"
)

// Config says what an API serves. It needs a Server, an Agent or both.
type Config struct {
	Server *server.Server // without one, only health and the node's own routes are served
	Agent  *agent.Agent   // the node in this process, if there is one
	Logger hclog.Logger
	Options
	Left func() // is told when the server has left its cluster; may be nil
	// Servers are the RPC addresses that an Agent without a Server was given, for the web UI to point to.
	Servers []string

	// These describe the process under /v1/agent.
	Name       string
	Datacenter string
	Version    string
}

type handler struct {
	config  Config
	router  router
	gate    *gate.Gate // nil unless a server has access control on
	ui      http.Handler
	origins http.CrossOriginProtection
}

// New returns the API's handler. It reads paths as they were sent, so it must
// not be mounted under a mux that cleans them: a job's ID may hold "//".
func New(config Config) http.Handler {
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	h := &handler{config: config, router: newRouter(routes), gate: newGate(config.Server)}
	h.ui = newUI(config, h.gate)
	return withLimits(config, h)
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Config: &h.config, ctx: r.Context(), w: w, r: r}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := h.serve(c); err != nil {
		c.fail(gate.Explain(c.ctx, err))
	}
}

func (h *handler) serve(c *call) error {
	if err := h.checkBrowser(c.r); err != nil {
		return err
	}
	if ui.Serves(c.r.URL.Path) {
		h.ui.ServeHTTP(c.w, c.r)
		return nil
	}
	route, err := h.router.find(c)
	if err != nil {
		return err
	}
	if c.Server == nil && route.needsServer() {
		return errNoServer.Withf("this agent is only a client, and answers only for its own node and tasks; use the server's HTTP address")
	}
	if err := c.parseQuery(); err != nil {
		return err
	}
	if err := h.admit(c, route); err != nil {
		return err
	}
	return route.handle(c)
}
