package wire

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/structs"
)

// SchedulerConfig is Nomad's, with drover's field.
type SchedulerConfig struct {
	api.SchedulerConfiguration
	ReserveAfter *ReserveDelay `json:",omitempty"` // A request that leaves it out keeps what is there.
}

// ReserveDelay is how long a job waits before it reserves room. Below 0 is never.
type ReserveDelay time.Duration

const never = "never"

func (d ReserveDelay) String() string {
	if d < 0 {
		return never
	}
	return time.Duration(d).String()
}

// Set reads a duration, or "never". It refuses "0s", which reads as "at once" and would be the default.
func (d *ReserveDelay) Set(text string) error {
	delay, err := time.ParseDuration(text)
	switch {
	case text == never:
		delay = -1
	case err != nil || delay <= 0:
		return fmt.Errorf(`%.40q is neither a duration above 0, such as "10m", nor %q`, text, never)
	}
	*d = ReserveDelay(delay)
	return nil
}

// UnmarshalJSON takes nanoseconds, or what Set does.
func (d *ReserveDelay) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*int64)(d)) == nil {
		return nil
	}
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	if err := d.Set(text); err != nil {
		return fmt.Errorf("ReserveAfter: %w", err)
	}
	return nil
}

// FromSchedulerConfig returns the scheduler configuration.
func FromSchedulerConfig(c structs.SchedulerConfig) *SchedulerConfig {
	delay, _ := c.ReserveDelay()
	return &SchedulerConfig{ReserveAfter: new(ReserveDelay(delay)), SchedulerConfiguration: api.SchedulerConfiguration{
		SchedulerAlgorithm: api.SchedulerAlgorithm(c.Algorithm), MemoryOversubscriptionEnabled: c.MemoryOversubscription,
		RejectJobRegistration: c.RejectJobs, PauseEvalBroker: c.PauseEvals, ModifyIndex: c.ModifyIndex,
		PreemptionConfig: api.PreemptionConfig{
			SystemSchedulerEnabled: c.Preemption.System, SysBatchSchedulerEnabled: c.Preemption.Sysbatch,
			ServiceSchedulerEnabled: c.Preemption.Service, BatchSchedulerEnabled: c.Preemption.Batch,
		},
	}}
}

// ToSchedulerConfig returns what a request makes of the current configuration.
func ToSchedulerConfig(c *SchedulerConfig, current structs.SchedulerConfig) structs.SchedulerConfig {
	preempts, reserveAfter := c.PreemptionConfig, current.ReserveAfter
	if c.ReserveAfter != nil {
		reserveAfter = time.Duration(*c.ReserveAfter)
	}
	return structs.SchedulerConfig{
		Algorithm: structs.Algorithm(c.SchedulerAlgorithm), MemoryOversubscription: c.MemoryOversubscriptionEnabled,
		RejectJobs: c.RejectJobRegistration, PauseEvals: c.PauseEvalBroker, ReserveAfter: reserveAfter,
		Preemption: structs.Preemption{
			System: preempts.SystemSchedulerEnabled, Sysbatch: preempts.SysBatchSchedulerEnabled,
			Service: preempts.ServiceSchedulerEnabled, Batch: preempts.BatchSchedulerEnabled,
		},
	}
}
