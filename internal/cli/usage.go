package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/suggest"
)

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// group returns a command that only holds others.
func group(name, short, example string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Example: example,
		Args: cobra.ArbitraryArgs,
		// A mistyped subcommand is the fault to report, not the flags that follow it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.Join(cmd.Help(), exitCode(1))
			}
			return unknownCommand(cmd, args[0])
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// subcommand returns nil if there is none of that name.
func subcommand(parent *cobra.Command, name string) *cobra.Command {
	for _, sub := range parent.Commands() {
		if sub.Name() == name {
			return sub
		}
	}
	return nil
}

// commandName returns a command's words, less the program's name.
func commandName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
}

// unknownCommand suggests commands of that very name one level down, as `alloc logs` for `logs`, or else one that is spelled alike.
// What is asked of a job is often done to its allocations.
func unknownCommand(parent *cobra.Command, name string) error {
	var names, deeper []string
	for _, sub := range parent.Commands() {
		names = append(names, sub.Name())
		if subcommand(sub, name) != nil {
			deeper = append(deeper, strconv.Quote(sub.Name()+" "+name))
		}
	}
	if commandName(parent) == "job" && subcommand(subcommand(parent.Root(), "alloc"), name) != nil {
		deeper = append(deeper, strconv.Quote("drover alloc "+name))
	}
	hint := suggest.Hint(name, names)
	switch {
	case slices.Contains(names, name):
		return usagef("put -- after the command's words, not before %q", name)
	case (name == "list" || name == "ls" || name == "info") && slices.Contains(names, "status") && !slices.Contains(names, "list"):
		hint = ` (did you mean "status"?)`
	case len(deeper) > 0:
		hint = fmt.Sprintf(" (did you mean %s?)", strings.Join(deeper, " or "))
	}
	return usagef("unknown command %q%s", name, hint)
}

// takes checks the number of a command's arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usagef("an argument is missing; the usage is: %s", cmd.UseLine())
		case len(args) > most:
			return usagef("unexpected argument %q; the usage is: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}
