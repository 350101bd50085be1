package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/version"
)

// root returns the whole tree of commands.
func (a *app) root() *cobra.Command {
	root := group("drover", "Run jobs on a cluster, with Nomad's job files and API", "  drover job init\n  drover agent -dev example.nomad.hcl")
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Work", a.job(), a.deployment(), a.alloc(), a.eval(), a.queue(), a.rebalance(), a.service(), a.variable(), a.volume(), a.status(), a.ui())
	section("The cluster", a.agent(), a.agentInfo(), a.config(), a.node(), a.maintenance(), a.server(), a.operator(), a.namespaces(), a.acl(), a.tls(), a.event(), a.system())
	section("Tools", a.sim(), a.bench(), a.completion(), a.version())
	section("Short forms", jobAlias(a.jobInit()), jobAlias(a.jobFmt()), jobAlias(a.jobValidate()), jobAlias(a.jobPlan()), jobAlias(a.jobRun()), jobAlias(a.jobStop()))

	root.PersistentFlags().Bool("no-color", false, "use no colour, as when $NO_COLOR is set")
	a.addForceColour(root)
	root.Version = version.Current().Version
	root.SetVersionTemplate("Drover v{{.Version}}\n")
	root.SetUsageFunc(usageText)
	root.SetHelpCommand(helpCommand())
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(flagError)
	return root
}

func (a *app) addForceColour(root *cobra.Command) {
	forced := root.PersistentFlags().Bool("force-color", false, "use colour even without a terminal, unless -no-color is given")
	root.PersistentPreRun = func(*cobra.Command, []string) {
		if *forced || a.setting("CLI_FORCE_COLOR") != "" {
			a.out.ForceColour()
			a.err.ForceColour()
		}
	}
}

func (a *app) job() *cobra.Command {
	return group("job", "Run, change and inspect jobs", "  drover job run example.nomad.hcl",
		a.jobInit(), a.jobFmt(), a.jobValidate(), a.jobPlan(), a.jobRun(), a.jobStop(), a.jobStart(), a.jobScale(), a.jobDispatch(), a.jobEval(),
		a.jobStatus(), a.jobExplain(), a.jobDescribe(), a.jobWait(), a.jobInspect(), a.jobAllocs(), a.jobServices(), a.jobScalingEvents(),
		a.jobHistory(), a.jobRevert(), a.jobStable(), a.jobPromote(), a.jobDeployments(),
		group("periodic", "Manage periodic jobs", "  drover job periodic force backup", a.jobPeriodicForce()))
}

// jobAlias makes a second instance of a job subcommand fit for the top level.
func jobAlias(cmd *cobra.Command) *cobra.Command {
	cmd.Long, cmd.Short = cmp.Or(cmd.Long, cmd.Short), fmt.Sprintf("Short for `job %s`", cmd.Name())
	return cmd
}

func (a *app) deployment() *cobra.Command {
	return group("deployment", "Inspect and steer the rollouts of jobs", "  drover deployment list",
		a.deploymentList(), a.deploymentStatus(), a.deploymentPromote(), a.deploymentPause(), a.deploymentResume(), a.deploymentFail(), a.deploymentSetHealth())
}

func (a *app) alloc() *cobra.Command {
	return group("alloc", "Inspect and control allocations", "  drover alloc logs -job example",
		a.allocList(), a.allocStatus(), a.allocExplain(), a.allocLogs(), a.allocFS(), a.allocExec(), a.allocChecks(), a.allocServices(),
		a.allocRestart(), a.allocSignal(), a.allocStop())
}

func (a *app) eval() *cobra.Command {
	return group("eval", "Inspect the scheduler's evaluations", "  drover eval list -status blocked", a.evalList(), a.evalStatus())
}

func (a *app) node() *cobra.Command {
	return group("node", "Inspect and manage nodes", "  drover node status",
		a.nodeStatus(), a.nodeEligibility(), a.nodeDrain(), a.nodePurge(), a.nodeReconcile(), a.nodePool(),
		group("meta", "Read and change the metadata of a running node", "  drover node meta apply rack=r7", a.nodeMetaRead(), a.nodeMetaApply()))
}

func (a *app) config() *cobra.Command {
	return group("config", "Check an agent's configuration", "  drover config validate /etc/drover.d", a.configValidate())
}

func (a *app) event() *cobra.Command {
	return group("event", "Follow the cluster's changes", "  drover event stream -topic Deployment", a.eventStream())
}

func (a *app) system() *cobra.Command {
	return group("system", "Maintain the cluster's state", "  drover system gc", a.systemGC())
}
