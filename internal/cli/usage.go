package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			return usagef("unknown command %q%s", args[0], suggest.Hint(args[0], names))
		},
	}
	cmd.AddCommand(commands...)
	return cmd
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

// doubleDashes rewrites Nomad's -flag as --flag, which the parser expects.
// Values are left as they are, even if they begin with a dash.
func doubleDashes(root *cobra.Command, args []string) []string {
	args = append([]string{}, args...) // never nil, or cobra would read os.Args
	cmd := root
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		arg := args[i]
		if !strings.HasPrefix(arg, "-") {
			if at := slices.IndexFunc(cmd.Commands(), func(sub *cobra.Command) bool { return sub.Name() == arg }); at >= 0 {
				cmd = cmd.Commands()[at]
			}
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if name != "" && name != "h" && name != "v" {
			args[i] = "--" + strings.TrimLeft(arg, "-")
		}
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.NoOptDefVal == "" && !hasValue {
			i++
		}
	}
	return args
}

func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usageError{err}
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "-"+flag.Name) })
	name := "-" + unknown.GetSpecifiedName()
	return usagef("unknown flag %s%s", name, suggest.Hint(name, names))
}

// acceptFlag lets a script pass a switch of Nomad's that asks for what drover does anyway.
func acceptFlag(cmd *cobra.Command, name string) {
	cmd.Flags().Bool(name, false, "")
	cmd.Flags().Lookup(name).Hidden = true
}

// metaFlag returns the map that -meta fills.
func metaFlag(cmd *cobra.Command, purpose string) map[string]string {
	meta := map[string]string{}
	cmd.Flags().Func("meta", "`KEY=VALUE` "+purpose+"; may be repeated", keyValue(func(key, value string) { meta[key] = value }))
	return meta
}

// keyValue parses the value of a flag that takes KEY=VALUE.
func keyValue(use func(key, value string)) func(string) error {
	return func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return errors.New("must be KEY=VALUE")
		}
		use(key, value)
		return nil
	}
}

// jobAlias makes a second instance of a job subcommand fit for the top level.
func jobAlias(cmd *cobra.Command) *cobra.Command {
	cmd.Short = fmt.Sprintf("Short for `job %s`", cmd.Name())
	return cmd
}

// usageText lists flags with one dash, as the examples and Nomad's manuals write them.
func usageText(cmd *cobra.Command) error {
	out := cmd.OutOrStderr()
	columns := tabwriter.NewWriter(out, 0, 0, columnGap, ' ', 0)
	if cmd.HasSubCommands() {
		fmt.Fprintf(columns, "Usage:\n  %s COMMAND\n\nCommands:\n", cmd.CommandPath())
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				fmt.Fprintf(columns, "  %s\t%s\n", sub.Name(), sub.Short)
			}
		}
	} else {
		fmt.Fprintf(columns, "Usage:\n  %s\n", cmd.UseLine())
	}
	heading := "\nFlags:\n"
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal != "" {
			value = ""
		}
		fmt.Fprintf(columns, "%s  -%s %s\t%s\n", heading, flag.Name, value, usage)
		heading = ""
	})
	if cmd.HasExample() {
		fmt.Fprintf(columns, "\nExamples:\n%s\n", cmd.Example)
	}
	return columns.Flush()
}
