package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

const (
	healthPattern  = "/v1/agent/health"
	livePattern    = "/v1/agent/live"
	metricsPattern = "/v1/metrics"
)

func readLiveness(c *call) error { return c.reply(healthOf(nil)) }

// reportHealth judges the roles that "type" names, or else those that the agent has.
func reportHealth(c *call) error {
	asked := c.query["type"]
	if i := slices.IndexFunc(asked, func(role string) bool { return role != "server" && role != "client" }); i >= 0 {
		return structs.ErrInvalid.Withf("type: %s is not server or client", fieldpath.Quote(asked[i]))
	}
	var health api.AgentHealthResponse
	if slices.Contains(asked, "server") || asked == nil && c.Server != nil {
		health.Server = healthOf(c.serverTrouble())
	}
	if slices.Contains(asked, "client") || asked == nil && c.Agent != nil {
		health.Client = healthOf(c.nodeTrouble())
	}
	if health.Server != nil && !health.Server.Ok || health.Client != nil && !health.Client.Ok {
		c.w.Header().Set("Content-Type", "application/json")
		c.w.WriteHeader(http.StatusServiceUnavailable)
	}
	return c.reply(health)
}

func healthOf(trouble error) *api.AgentHealth {
	if trouble != nil {
		return &api.AgentHealth{Message: trouble.Error()}
	}
	return &api.AgentHealth{Ok: true, Message: "ok"}
}

func (c *call) serverTrouble() error {
	if c.Server == nil {
		return errors.New("server not enabled")
	}
	return c.Server.Health()
}

func (c *call) nodeTrouble() error {
	if c.Agent == nil {
		return errors.New("client not enabled")
	}
	if silence := c.Agent.Status().Silence; silence > 0 {
		return fmt.Errorf("out of touch with the servers for %v", silence.Round(time.Second))
	}
	return nil
}
