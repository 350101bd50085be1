package structs

import "time"

// GCConfig says how long records are kept after they have ended. A zero field
// means its default.
type GCConfig struct {
	JobAge        time.Duration // of a stopped job, or finished batch work; 4 hours
	EvalAge       time.Duration // of an evaluation or an allocation; 1 hour
	DeploymentAge time.Duration // 1 hour
	NodeAge       time.Duration // of a node that is down; 24 hours
	Interval      time.Duration // between collections; 5 minutes, or JobAge or EvalAge if less
}
