// Package cli is the drover command. commands.go has the tree of commands, and each
// has a file named after it. What stands alone is in the packages below: output
// prints, terminal knows the terminal, and connection reaches an agent.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/words"
)

// Process is all that a command knows of its surroundings, files aside.
type Process struct {
	Args           []string // without the program's name
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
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
	})
}

// Run runs a command until it is done or ctx ends, and returns its exit code.
func Run(ctx context.Context, process Process) int {
	a := &app{process: process}
	a.out, a.err = output.Open(process.Stdout, process.Stderr, a.getenv("TERM"))
	root := a.root()
	args := doubleDashes(root, commandFirst(root, process.Args))
	if isCompleting(args) {
		return a.exit(root, a.complete(ctx, root, args))
	}
	// The flag is looked for here so that it holds for an error in the flags too.
	if a.getenv("NO_COLOR") != "" || a.setting("CLI_NO_COLOR") != "" || slices.Contains(args, "--no-color") || slices.Contains(args, "--no-color=true") {
		a.out.DropColour()
		a.err.DropColour()
	}
	root.SetOut(a.out)
	root.SetErr(a.err)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	return a.exit(cmd, cmp.Or(err, a.out.Failure()))
}

// app is what the commands of one run share. Only one of them runs, so they may bind their flags to the same fields.
type app struct {
	process  Process
	out, err *output.Printer
	flags    sessionFlags
	receipt  receipt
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

// exit tells how a command ended, and returns its exit code.
func (a *app) exit(cmd *cobra.Command, err error) int {
	code, told := errors.AsType[exitCode](err)
	if err != nil && !told {
		a.printError(err)
		if _, ok := errors.AsType[usageError](err); ok {
			a.err.Linef("Run `%s -h` for help.", cmd.CommandPath())
		}
		if code = 1; cmd.Name() == "plan" {
			code = exitPlanError
		}
	}
	a.receipt.ExitCode = int(code)
	if err := a.receipt.issue(); err != nil {
		a.printError(err)
		return cmp.Or(int(code), 1)
	}
	return int(code)
}

func (a *app) printError(err error) {
	a.receipt.Error = err.Error()
	a.err.Remark(output.Bad, "Error", err.Error())
}

func (a *app) warn(warnings ...string) {
	for _, warning := range warnings {
		a.err.Remark(output.Unclear, "Warning", words.OneLine(warning))
	}
}

func (a *app) getenv(name string) string {
	for _, variable := range slices.Backward(a.process.Env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// setting returns the environment's DROVER_name, or else its NOMAD_name.
func (a *app) setting(name string) string {
	return cmp.Or(a.getenv("DROVER_"+name), a.getenv("NOMAD_"+name))
}
