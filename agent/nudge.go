package agent

// nudge wakes whoever waits on a channel of capacity 1. Nudges that come before it looks count as one.
func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
