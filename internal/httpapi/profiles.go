package httpapi

import (
	"cmp"
	"io"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"time"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

// This file does without net/http/pprof, which adds routes to the process's default mux.

const maxProfileSeconds = 300

func readProfile(c *call) error {
	if !c.Profiles && !c.hasAccessControl() {
		return structs.ErrDenied.Withf("profiles are served only with access control on, or with enable_debug")
	}
	if err := c.checkOwnProfile(); err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/octet-stream")
	switch c.id {
	case "profile":
		return c.record(pprof.StartCPUProfile, pprof.StopCPUProfile)
	case "trace":
		return c.record(trace.Start, trace.Stop)
	}
	return c.writeProfile()
}

// hasAccessControl is true if the route's rule has been applied.
func (c *call) hasAccessControl() bool {
	if c.Server == nil {
		return c.Agent.Status().AccessControl
	}
	on, err := c.Server.ACLEnabled(c.ctx)
	return on && err == nil
}

// checkOwnProfile keeps this agent's profile from passing for another's.
func (c *call) checkOwnProfile() error {
	node, server := c.query.Get("node_id"), c.query.Get("server_id")
	ownNode := node == "" || c.Agent != nil && node == c.Agent.NodeID()
	ownServer := server == "" || c.Server != nil && (server == c.Server.ID() || server == c.Name ||
		server == c.Name+"."+c.Server.Region() || server == "leader" && c.Server.Leads())
	if !ownNode || !ownServer {
		return structs.ErrInvalid.Withf("an agent profiles only itself; ask %s at its own address", fieldpath.Quote(cmp.Or(node, server)))
	}
	return nil
}

// record runs a profile that covers a span of time.
func (c *call) record(start func(io.Writer) error, stop func()) error {
	seconds, err := c.number("seconds")
	if err != nil {
		return err
	} else if seconds > maxProfileSeconds {
		return structs.ErrInvalid.Withf("seconds: more than %d", maxProfileSeconds)
	}
	length := time.Duration(max(seconds, 1)) * time.Second
	c.allowToSend(length + sendTimeout) // Or a caller that does not read would keep the profiler for good.
	if err := start(c.w); err != nil {
		return structs.ErrConflict.Withf("another profile is being taken: %v", err)
	}
	defer stop()
	select {
	case <-time.After(length):
	case <-c.ctx.Done():
	}
	return nil
}

func (c *call) writeProfile() error {
	debug, badDebug := c.number("debug")
	collect, badGC := c.number("gc")
	profile := pprof.Lookup(c.id)
	if err := cmp.Or(badDebug, badGC); err != nil {
		return err
	} else if profile == nil {
		return c.notFound("profile")
	}
	if collect > 0 {
		runtime.GC()
	}
	if debug > 0 {
		c.w.Header().Set("Content-Type", plainText)
	}
	c.allowToSend(sendTimeout)
	if err := profile.WriteTo(c.w, int(min(debug, 2))); err != nil {
		c.abort(err)
	}
	return nil
}
