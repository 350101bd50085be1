package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
)

const schedulerConfigPath = "/v1/operator/scheduler/configuration"

func (a *app) operatorScheduler() *cobra.Command {
	return group("scheduler", "Show and change the scheduler's configuration", "  drover operator scheduler get-config",
		a.schedulerGetConfig(), a.schedulerSetConfig())
}

// schedulerSwitch is a setting that is on or off, under the name of its flag.
type schedulerSwitch struct {
	flag, label, usage string
	on                 *bool
}

func schedulerSwitches(c *wire.SchedulerConfig) []schedulerSwitch {
	preempts := &c.PreemptionConfig
	return []schedulerSwitch{
		{"memory-oversubscription", "Memory Oversubscription", "honour tasks' memory_max", &c.MemoryOversubscriptionEnabled},
		{"reject-job-registration", "Reject Job Registration", "refuse to run or scale jobs", &c.RejectJobRegistration},
		{"pause-eval-broker", "Pause Eval Broker", "leave evaluations queued", &c.PauseEvalBroker},
		{"preempt-system-scheduler", "Preemption by System Jobs", "let system jobs preempt", &preempts.SystemSchedulerEnabled},
		{"preempt-sysbatch-scheduler", "Preemption by Sysbatch Jobs", "let sysbatch jobs preempt", &preempts.SysBatchSchedulerEnabled},
		{"preempt-service-scheduler", "Preemption by Service Jobs", "let service jobs preempt", &preempts.ServiceSchedulerEnabled},
		{"preempt-batch-scheduler", "Preemption by Batch Jobs", "let batch jobs preempt", &preempts.BatchSchedulerEnabled},
	}
}

func (s *session) schedulerConfig() (*wire.SchedulerConfig, error) {
	reply, _, err := reader[struct{ SchedulerConfig wire.SchedulerConfig }](s, schedulerConfigPath)(s.query())
	return &reply.SchedulerConfig, err
}

func (a *app) schedulerGetConfig() *cobra.Command {
	cmd := &cobra.Command{
		Use: "get-config [flags]", Short: "Show the scheduler's configuration",
		Example: "  drover operator scheduler get-config",
		Args:    takes(0, 0),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		config, err := s.schedulerConfig()
		if err != nil {
			return err
		}
		return format.print(s.out, struct{ SchedulerConfig *wire.SchedulerConfig }{config}, func() {
			fields := &output.Table{}
			fields.Field("Scheduler Algorithm", config.SchedulerAlgorithm)
			fields.Field("Reserve After", valueOf(config.ReserveAfter))
			for _, setting := range schedulerSwitches(config) {
				fields.Field(setting.label, *setting.on)
			}
			fields.Field("Modify Index", config.ModifyIndex)
			s.out.Table(fields)
		})
	})
}

func (a *app) schedulerSetConfig() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set-config [flags]", Short: "Change the scheduler's configuration",
		Long:    "Change the settings that the flags name, and keep the rest. Turn a switch off with =false.",
		Example: "  drover operator scheduler set-config -reserve-after 30m\n  drover operator scheduler set-config -preempt-batch-scheduler=true",
		Args:    takes(0, 0),
	}
	var given wire.SchedulerConfig
	flags := cmd.Flags()
	flags.StringVar((*string)(&given.SchedulerAlgorithm), "scheduler-algorithm", "", "the `ALGORITHM`: binpack or spread")
	flags.Func("reserve-after", "the `DURATION` that a job waits before it reserves freed room, or never", func(text string) error {
		given.ReserveAfter = new(wire.ReserveDelay)
		return given.ReserveAfter.Set(text)
	})
	for _, setting := range schedulerSwitches(&given) {
		flags.BoolVar(setting.on, setting.flag, false, setting.usage)
	}
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		config, err := s.schedulerConfig()
		if err != nil {
			return err
		}
		if config.ReserveAfter = given.ReserveAfter; flags.Changed("scheduler-algorithm") {
			config.SchedulerAlgorithm = given.SchedulerAlgorithm
		}
		for i, setting := range schedulerSwitches(config) {
			if flags.Changed(setting.flag) {
				*setting.on = *schedulerSwitches(&given)[i].on
			}
		}
		return s.setSchedulerConfig(config)
	})
}

// setSchedulerConfig does not undo a change that another has made since the configuration was read.
func (s *session) setSchedulerConfig(config *wire.SchedulerConfig) error {
	var reply struct{ Updated bool }
	if _, err := s.client.Raw().Write(fmt.Sprintf("%s?cas=%d", schedulerConfigPath, config.ModifyIndex), config, &reply, s.write()); err != nil {
		return err
	}
	if !reply.Updated {
		return errors.New("the configuration was changed meanwhile, so nothing was set; try again")
	}
	s.out.Linef("Updated the scheduler's configuration")
	return nil
}
