package structs

import "time"

// Service advertises a port of a group or a task.
type Service struct {
	Name        string
	Provider    string // "nomad" or "consul"
	Port        string // a port's label, or a number
	Address     string
	AddressMode string
	Task        string
	Tags        []string
	CanaryTags  []string
	Meta        map[string]string
	CanaryMeta  map[string]string
	OnUpdate    string
	Checks      []Check
}

// Check probes a service's health.
type Check struct {
	Name          string
	Type          string // "http", "tcp", "grpc" or "script"
	Port          string
	AddressMode   string
	Task          string
	Interval      time.Duration
	Timeout       time.Duration
	InitialStatus string
	OnUpdate      string
	Restart       *CheckRestart

	SuccessBeforePassing   int
	FailuresBeforeWarning  int
	FailuresBeforeCritical int

	Protocol      string
	Method        string
	Path          string
	Header        map[string][]string
	Body          string
	TLSServerName string
	TLSSkipVerify bool

	GRPCService string
	GRPCUseTLS  bool

	Command string
	Args    []string
}

// CheckRestart restarts a task whose check keeps failing.
type CheckRestart struct {
	Limit          int
	Grace          time.Duration
	IgnoreWarnings bool
}
