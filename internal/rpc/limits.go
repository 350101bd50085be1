package rpc

// Limits bounds what callers can make a server hold. A zero field means its default.
type Limits struct{}
