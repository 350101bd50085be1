package structs

import (
	"cmp"
	"time"
)

// ServiceKey names a service. An empty Namespace means the default one.
type ServiceKey struct {
	Namespace string // that it is in
	Name      string // as registered, after interpolation
}

// OrDefault returns the key with its namespace filled in.
func (k ServiceKey) OrDefault() ServiceKey {
	return ServiceKey{cmp.Or(k.Namespace, DefaultNamespace), k.Name}
}

// Endpoint is what a node says of one [Service] of an allocation. Its text is
// interpolated, and its tags and meta are those of a canary while it is one.
type Endpoint struct {
	Name    string            // of the service
	Task    string            // empty for a service of the group
	Label   string            // of its port, as the job gives it
	Address string            // at which it is reached
	Port    int               // 0 if it has none
	Tags    []string          // for routers and templates to choose by
	Meta    map[string]string // free-form labels
	Checks  []CheckState      // how each stands
}

// CheckState is how one check of an [Endpoint] stands.
type CheckState struct {
	Name   string      // as the job gives it
	Status CheckStatus // its latest verdict
}

// CheckStatus is the verdict of a check.
type CheckStatus string

// The statuses of a check. Only a script check, or a limit on failures, gives a warning.
const (
	CheckPending CheckStatus = "pending" // it has no verdict yet
	CheckPassing CheckStatus = "success" // it passed
	CheckWarning CheckStatus = "warning" // it still gets traffic
	CheckFailing CheckStatus = "failure" // it failed
)

// Status returns the worst status of the checks. With none, it is passing.
func (e *Endpoint) Status() CheckStatus {
	for _, worst := range []CheckStatus{CheckFailing, CheckPending, CheckWarning} {
		for _, check := range e.Checks {
			if check.Status == worst {
				return worst
			}
		}
	}
	return CheckPassing
}

// Healthy reports whether it should be sent traffic: its checks pass, or only warn.
func (e *Endpoint) Healthy() bool {
	status := e.Status()
	return status == CheckPassing || status == CheckWarning
}

// ServiceInstance is an entry of the catalog: an endpoint of an allocation that
// is wanted and running. It has no life of its own, so it cannot be left behind.
type ServiceInstance struct {
	ID string // the same for as long as the allocation lasts
	Endpoint
	Job         JobKey // that declares the service
	AllocID     string // that serves it
	NodeID      string // where that runs
	NodeName    string // likewise
	Datacenter  string // of that node
	CreateIndex uint64 // of the change that created it
	ModifyIndex uint64 // of the last change to it
}

// ServiceSummary is a service that has instances.
type ServiceSummary struct {
	ServiceKey
	Tags      []string // of all its instances, sorted
	Instances int      // how many, healthy or not
	Healthy   int      // those whose checks pass or only warn
}

// CheckResult is the latest run of a check, which only its node knows.
type CheckResult struct {
	ID         string      // the same for as long as the allocation lasts
	Name       string      // of the check
	Service    string      // the name of its service
	Task       string      // empty for a service of the group
	Readiness  bool        // on_update = "ignore": it does not count for deployments
	Status     CheckStatus // its verdict
	StatusCode int         // of an HTTP reply
	Output     string      // the start of what it answered, or why it failed
	Time       time.Time   // when it ran
}
