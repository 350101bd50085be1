package structs

import "time"

// Service advertises a port of a group or a task.
type Service struct {
	Name        string            // a DNS label; the default joins the names of the job, the group and the task
	Provider    string            // "nomad" or "consul"
	Port        string            // a port's label, or a number
	Address     string            // to advertise in place of the node's
	AddressMode string            // whose address to advertise: "auto", "host", "driver", "alloc" or "alloc_ipv6"
	Task        string            // that a group's service belongs to, if any
	Tags        []string          // for routers and templates to choose by
	CanaryTags  []string          // replace Tags, if given, until the allocation is promoted
	Meta        map[string]string // free-form labels
	CanaryMeta  map[string]string // likewise for Meta
	OnUpdate    string            // how checks count in a deployment: "require_healthy", "ignore_warnings" or "ignore"
	Checks      []Check           // with none, it is always passing
}

// Check probes a service's health.
type Check struct {
	Name          string        // for people
	Type          string        // "http", "tcp", "grpc" or "script"
	Port          string        // empty means the service's
	AddressMode   string        // whose address to probe; see [Service]
	Task          string        // in which a script check runs
	Interval      time.Duration // between runs; at least a second
	Timeout       time.Duration // of each run; at least a second
	InitialStatus string        // "passing", "warning" or "critical"; empty means pending
	OnUpdate      string        // empty means the service's
	Restart       *CheckRestart // nil never restarts the task

	SuccessBeforePassing   int // passes in a row before it is passing
	FailuresBeforeWarning  int // failures in a row before it warns
	FailuresBeforeCritical int // failures in a row before it is failing

	Protocol      string              // of an HTTP check: "http" or "https"
	Method        string              // of an HTTP check; empty means GET
	Path          string              // of an HTTP check
	Header        map[string][]string // of an HTTP check
	Body          string              // of an HTTP check
	TLSServerName string              // to expect in the certificate
	TLSSkipVerify bool                // accept any certificate

	GRPCService string // to ask about; empty means the whole server
	GRPCUseTLS  bool   // connect with TLS

	Command string   // of a script check
	Args    []string // of that command
}

// CheckRestart restarts a task whose check keeps failing.
type CheckRestart struct {
	Limit          int           // failures in a row before the restart; 0 means never
	Grace          time.Duration // after a start, during which failures do not count
	IgnoreWarnings bool          // a warning counts as a pass
}
