package apijob

import (
	"encoding/json"
	"strconv"
	"time"
)

// OwnJob holds the fields that drover adds to a job.
type OwnJob struct {
	Gang          *bool         `hcl:"gang,optional" json:",omitempty"`
	MaxConcurrent *int          `hcl:"max_concurrent,optional" json:",omitempty"`
	DependsOn     []*Dependency `hcl:"depends_on,block" json:",omitempty"`

	// Groups inherit these, field by field.
	Disruption *Disruption `hcl:"disruption,block" json:",omitempty"`
	Fallback   *Fallback   `hcl:"fallback,block" json:",omitempty"`
}

// OwnGroup holds the fields that drover adds to a group.
type OwnGroup struct {
	Disruption *Disruption `hcl:"disruption,block" json:",omitempty"`
	Fallback   *Fallback   `hcl:"fallback,block" json:",omitempty"`
}

// OwnResources holds the fields that drover adds to a task's resources.
type OwnResources struct {
	Custom map[string]int `hcl:"custom,block" json:",omitempty"`
}

// Dependency is another job that a job waits for.
type Dependency struct {
	Job     string         `hcl:"job,label"`
	Until   *string        `hcl:"until,optional" json:",omitempty"`
	Timeout *time.Duration `hcl:"timeout,optional" json:",omitempty"`
}

// Disruption is a group's budget.
type Disruption struct {
	MinAvailable   *Amount `hcl:"min_available,optional" json:",omitempty"`
	MaxUnavailable *Amount `hcl:"max_unavailable,optional" json:",omitempty"`
	Surge          *bool   `hcl:"surge,optional" json:",omitempty"`
	Consent        *string `hcl:"consent,optional" json:",omitempty"`
}

// Fallback has a group's nodes undo an update that does not become ready.
type Fallback struct {
	ReadyWithin *time.Duration `hcl:"ready_within,optional" json:",omitempty"`
}

// Amount is a number of allocations, or a percentage such as "70%", as it was written.
type Amount string

// MarshalJSON writes a whole number as a number.
func (a Amount) MarshalJSON() ([]byte, error) {
	if n, err := strconv.Atoi(string(a)); err == nil {
		return json.Marshal(n)
	}
	return json.Marshal(string(a))
}

// UnmarshalJSON takes any value: [ToJob] judges it, as it can say where it is.
func (a *Amount) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(a)) != nil {
		*a = Amount(text)
	}
	return nil
}
