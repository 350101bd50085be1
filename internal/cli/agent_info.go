package cli

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/words"
)

// exitUnhealthy is for a question about health that was answered, with no.
const exitUnhealthy exitCode = 2

// agentReport is what `agent-info` shows. An agent that is only a client tells only its health.
type agentReport struct {
	Address                           string
	Name, Version, Region, Datacenter string `json:",omitempty"`
	Leader, NodeID                    string `json:",omitempty"`
	AccessControl                     *bool  `json:",omitempty"`
	Health                            api.AgentHealthResponse
}

func (a *app) agentInfo() *cobra.Command {
	cmd := &cobra.Command{
		Use: "agent-info [flags]", Short: "Show the agent that answers, and whether it is healthy",
		Long:    "Show the agent that answers: its roles and their health, its version, and its leader.\nThe exit code is 2 if it is unhealthy.",
		Example: "  drover agent-info -address http://10.0.0.3:4646",
		Args:    takes(0, 0),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		report := agentReport{Address: s.target.ShownAddress()}
		_, err := s.client.Raw().Query("/v1/agent/health", &report.Health, s.query())
		healthy := err == nil
		if err = readBadNews(err, http.StatusServiceUnavailable, &report.Health); err != nil {
			return err
		}
		if report.Health.Server != nil {
			if err := s.readSelf(&report); err != nil {
				cause, _, _ := strings.Cut(s.explain(err).Error(), "\n")
				s.warn("only its health is shown: " + cause)
			}
		}
		if err := format.print(s.out, report, func() { s.out.Table(report.fields()) }); err != nil || healthy {
			return err
		}
		return exitUnhealthy
	})
}

// readBadNews is for a route that tells of ill health by a status, with the usual body. It returns any other error.
func readBadNews(err error, status int, reply any) error {
	refusal, ok := errors.AsType[api.UnexpectedResponseError](err)
	if ok && refusal.StatusCode() == status && json.Unmarshal([]byte(refusal.Body()), reply) == nil {
		return nil
	}
	return err
}

func (s *session) readSelf(into *agentReport) error {
	var self struct {
		Config struct {
			NodeName, Region, Datacenter string
			Version                      struct{ Version string }
			ACL                          struct{ Enabled *bool }
		}
		Stats map[string]map[string]string
	}
	_, err := s.client.Raw().Query("/v1/agent/self", &self, s.query())
	config := self.Config
	into.Name, into.Version, into.Region, into.Datacenter = config.NodeName, config.Version.Version, config.Region, config.Datacenter
	into.Leader, into.NodeID, into.AccessControl = self.Stats["nomad"]["leader_addr"], self.Stats["client"]["node_id"], config.ACL.Enabled
	return err
}

func (r agentReport) fields() *output.Table {
	health := func(role *api.AgentHealth) string {
		switch {
		case role == nil:
			return ""
		case role.Ok:
			return "healthy"
		}
		return words.Aside("unhealthy", role.Message)
	}
	fields := &output.Table{}
	fields.Field("Address", r.Address)
	fields.Field("Name", r.Name)
	fields.Field("Version", r.Version)
	fields.Field("Region", r.Region)
	fields.Field("Datacenter", r.Datacenter)
	fields.Field("Server", health(r.Health.Server))
	fields.Field("Leader", r.Leader)
	fields.Field("Client", health(r.Health.Client))
	fields.Field("Node", r.NodeID)
	if r.AccessControl != nil {
		fields.Field("Access Control", *r.AccessControl)
	}
	return fields
}
