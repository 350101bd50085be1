package httpapi

import "time"

// Options is what an operator may tune of the API. Its zero value is the defaults.
type Options struct {
	// These are as in [server.Limits], and count HTTP alone.
	MaxConns, MaxConnsPerClient, MaxRequestBytes int
	// HeaderTimeout is the time for a TLS handshake, and for a request's headers.
	HeaderTimeout time.Duration

	NoMetrics bool // leaves out /v1/metrics
	NoUI      bool // leaves out the web UI
	Profiles  bool // serves /v1/agent/pprof even without access control
}
