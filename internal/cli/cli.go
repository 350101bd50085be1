// Package cli is the drover command. Each subcommand has a file named after it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/version"
)

// Process is all that a command knows of its surroundings, files aside.
type Process struct {
	Args           []string // without the program's name
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Terminal       bool // whether Stdout is one
}

// Main runs the command as this process, and returns its exit code. A first
// interrupt asks the command to finish, and a second ends it at once.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return Run(ctx, Process{
		Args: os.Args[1:], Env: os.Environ(),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Terminal: isatty.IsTerminal(os.Stdout.Fd()),
	})
}

// Run runs a command until it is done or ctx ends, and returns its exit code.
func Run(ctx context.Context, process Process) int {
	a := &app{process: process, out: newPrinter(process.Stdout), err: newPrinter(process.Stderr)}
	root := a.root()
	root.SetOut(a.out)
	root.SetErr(a.err)
	root.SetArgs(doubleDashes(root, process.Args))
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		err = a.out.failure()
	}
	return a.exit(cmd, err)
}

// app is what the commands of one run share.
type app struct {
	process  Process
	out, err *printer
}

func (a *app) root() *cobra.Command {
	root := group("drover", "Run jobs on a cluster, with Nomad's job files and API",
		"  drover job init\n  drover agent -dev example.nomad.hcl",
		a.agent(), a.sim(), a.bench(), a.version(), a.status(),
		group("job", "Run, change and inspect jobs", "  drover job run example.nomad.hcl",
			a.jobInit(), a.jobValidate(), a.jobPlan(), a.jobRun(), a.jobExplain(), a.jobStatus(), a.jobStop(), a.jobScale(), a.jobInspect(),
			a.jobHistory(), a.jobRevert(), a.jobPromote(), a.jobDeployments(), a.jobDispatch(), a.jobEval(), a.jobWait(), a.jobDescribe(),
			group("periodic", "Manage periodic jobs", "  drover job periodic force backup", a.jobPeriodicForce())),
		group("deployment", "Inspect and steer the rollouts of jobs", "  drover deployment list",
			a.deploymentList(), a.deploymentStatus(), a.deploymentPromote(), a.deploymentPause(), a.deploymentResume(), a.deploymentFail()),
		a.queue(), a.rebalance(),
		a.node(), a.maintenance(), a.alloc(), a.service(), a.variable(), a.volume(), a.namespaces(), a.server(), a.operator(), a.acl(), a.tls(),
		group("eval", "Inspect the scheduler's evaluations", "  drover eval list -status blocked",
			a.evalList(), a.evalStatus()),
		group("event", "Follow the cluster's changes", "  drover event stream -topic Deployment", a.eventStream()),
		group("system", "Maintain the cluster's state", "  drover system gc", a.systemGC()),
		jobAlias(a.jobInit()), jobAlias(a.jobValidate()), jobAlias(a.jobPlan()),
		jobAlias(a.jobRun()), jobAlias(a.jobStop()),
	)
	root.Version = version.Current().Version
	root.SetVersionTemplate("Drover v{{.Version}}\n")
	root.SetUsageFunc(usageText)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(flagError)
	return root
}

// exitCode ends a command that has already said all there is to say.
type exitCode int

// Nomad's exit codes, besides 0 for success and 1 for an error.
const (
	exitUnplaced    exitCode = 2
	exitPlanChanges exitCode = 1
	exitPlanError            = 255 // since 1 is taken
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func (a *app) exit(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	a.printError(err)
	if _, ok := errors.AsType[usageError](err); ok {
		a.err.linef("Run `%s -h` for help.", cmd.CommandPath())
	}
	if cmd.Name() == "plan" {
		return exitPlanError
	}
	return 1
}

func (a *app) printError(err error) {
	fmt.Fprintln(a.err, "Error:", strings.ReplaceAll(err.Error(), "\n", "\n       "))
}

func (a *app) warn(warnings ...string) {
	for _, warning := range warnings {
		a.err.linef("Warning: %s", warning)
	}
}

// setting returns the environment's DROVER_name, or else its NOMAD_name.
func (a *app) setting(name string) string {
	for _, prefix := range []string{"DROVER_", "NOMAD_"} {
		for _, variable := range slices.Backward(a.process.Env) {
			if value, ok := strings.CutPrefix(variable, prefix+name+"="); ok && value != "" {
				return value
			}
		}
	}
	return ""
}
