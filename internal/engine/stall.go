package engine

import "time"

// HeartbeatGrace returns how late a node's heartbeat may be.
func (e *Engine) HeartbeatGrace() time.Duration { return e.heartbeats.Grace() }

// ExcuseStall tells the engine that its driver has not run for a time, so that
// no node's silence during it is held against the node.
func (e *Engine) ExcuseStall(length time.Duration) {
	e.config.Logger.Warn("this server was stalled; nodes have that much longer for their heartbeats", "for", length.Round(time.Millisecond))
	e.heartbeats.Excuse(length)
}
