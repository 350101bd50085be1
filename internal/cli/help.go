package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drover-sched/drover/internal/cli/output"
)

// sharedFlag marks the flags that every remote command has, which help lists apart from a command's own.
const sharedFlag = "shared"

// helpCommand differs from cobra's in that a mistyped command is an error.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND...]", Short: "Describe a command", Example: "  drover help job run",
		RunE: func(cmd *cobra.Command, names []string) error {
			found := cmd.Root()
			for _, name := range names {
				sub := subcommand(found, name)
				if sub == nil {
					return unknownCommand(found, name)
				}
				found = sub
			}
			return found.Help()
		},
	}
}

// usageText lists flags with one dash, as the examples and Nomad's manuals write them.
func usageText(cmd *cobra.Command) error {
	columns := tabwriter.NewWriter(cmd.OutOrStderr(), 0, 0, output.ColumnGap, ' ', 0)
	if cmd.HasSubCommands() {
		fmt.Fprintf(columns, "Usage:\n  %s COMMAND\n", cmd.CommandPath())
		listCommands(columns, cmd)
	} else {
		fmt.Fprintf(columns, "Usage:\n  %s\n", cmd.UseLine())
	}
	if cmd.HasExample() {
		fmt.Fprintf(columns, "\nExamples:\n%s\n", cmd.Example)
	}
	var own, shared []*pflag.Flag
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		switch _, isShared := flag.Annotations[sharedFlag]; {
		case flag.Hidden || flag.Name == "help":
		case isShared || cmd.Root().PersistentFlags().Lookup(flag.Name) != nil:
			shared = append(shared, flag)
		default:
			own = append(own, flag)
		}
	})
	listFlags(columns, "Flags", own)
	listFlags(columns, "General flags", shared)
	return columns.Flush()
}

func listCommands(to io.Writer, parent *cobra.Command) {
	sections := parent.Groups()
	if len(sections) == 0 {
		sections = []*cobra.Group{{Title: "Commands"}}
	}
	for _, section := range sections {
		fmt.Fprintf(to, "\n%s:\n", section.Title)
		for _, sub := range parent.Commands() {
			if sub.IsAvailableCommand() && sub.GroupID == section.ID {
				fmt.Fprintf(to, "  %s\t%s\n", sub.Name(), sub.Short)
			}
		}
	}
}

func listFlags(to io.Writer, title string, flags []*pflag.Flag) {
	if len(flags) > 0 {
		fmt.Fprintf(to, "\n%s:\n", title)
	}
	for _, flag := range flags {
		value, usage := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal != "" {
			value = ""
		}
		fmt.Fprintf(to, "  -%s %s\t%s\n", flag.Name, value, usage)
	}
}
