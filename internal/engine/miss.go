package engine

// MissNode acts now as the end of a node's last heartbeat would. It does
// nothing to one that is already down or disconnected.
func (e *Engine) MissNode(id string) error {
	node, err := e.node(id)
	if err == nil && inTouch(node) {
		e.heartbeats.Forget(id)
		e.markSilent(id)
	}
	return err
}
