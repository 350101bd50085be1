package httpapi

import (
	"bytes"
	"net/http"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/ui"
)

// newUI returns the handler of the web UI's paths.
func newUI(config Config, g *gate.Gate) http.Handler {
	if config.NoUI {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "the web UI is turned off in this agent's ui block; the API is under /v1", http.StatusNotFound)
		})
	}
	return ui.New(ui.Config{Server: config.Server, Gate: g, Front: uiFront{}, Logger: config.Logger, Version: config.Version, Servers: config.Servers})
}

// uiFront has the UI read tokens and bodies, and judge errors, as the API does.
type uiFront struct{}

func (uiFront) Secret(r *http.Request) string { return (&call{r: r}).secret() }

func (uiFront) Body(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	var body bytes.Buffer
	err := (&call{w: w, r: r}).readBody(limit, &body)
	return body.Bytes(), err
}

func (uiFront) Status(err error) int { return statusOf(err) }
