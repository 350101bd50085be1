package httpapi

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/state"
)

// The server makes no deployments, but Nomad's CLI fails if these routes are missing.

func listDeployments(c *call) error {
	if _, err := c.read(state.TopicJobs()); err != nil {
		return err
	}
	return c.reply([]*api.Deployment{})
}

func listJobDeployments(c *call) error {
	if _, _, err := c.readJobKey(); err != nil {
		return err
	}
	return c.reply([]*api.Deployment{})
}

func readJobDeployment(c *call) error {
	if _, _, err := c.readJobKey(); err != nil {
		return err
	}
	return c.reply(nil)
}
