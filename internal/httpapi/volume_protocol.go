package httpapi

import (
	"cmp"

	"github.com/drover-sched/drover/structs"
)

// The node's two calls have no counterpart in Nomad, so they carry drover's own records.

func listAssignedVolumes(c *call) error {
	auth, badAuth := c.nodeAuth()
	wait, badWait := c.wait()
	if err := cmp.Or(badAuth, badWait); err != nil {
		return err
	}
	kept, index, err := c.Server.AssignedVolumes(c.ctx, auth, wait)
	if err != nil {
		return err
	}
	c.setReadHeaders(index)
	return c.reply(kept)
}

func reportVolume(c *call) error {
	var report structs.VolumeReport
	auth, err := c.decodeFromNode(&report)
	if err != nil {
		return err
	}
	return c.acknowledge(c.Server.ReportVolume(c.ctx, auth, report))
}
