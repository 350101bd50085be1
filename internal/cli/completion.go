package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drover-sched/drover/internal/words"
)

// completionPatience is how long a press of Tab waits for an agent.
const completionPatience = 2 * time.Second

func (a *app) completion() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use: "completion SHELL", Short: "Print the script that has a shell complete commands and names",
		Long: `Print the script that has a shell complete commands, flags, and the names of jobs, nodes, allocations and more.
Load it from the shell's startup file:
  bash        source <(drover completion bash)      needs the bash-completion package
  zsh         source <(drover completion zsh)       after compinit
  fish        drover completion fish | source
  powershell  drover completion powershell | Out-String | Invoke-Expression`,
		Example: "  drover completion bash",
		Args:    takes(1, 1), ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch shell, err := choose("shell", shells, args); shell {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.out, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.out)
			case "fish":
				return cmd.Root().GenFishCompletion(a.out, true)
			case "powershell":
				return cmd.Root().GenPowerShellCompletionWithDesc(a.out)
			default:
				return err
			}
		},
	}
}

// isCompleting reports whether a shell's script is asking what could end a command line.
func isCompleting(args []string) bool {
	return len(args) > 1 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

// complete answers a shell. Cobra knows only flags with two dashes, so those that it offers are given the one that was typed.
func (a *app) complete(ctx context.Context, root *cobra.Command, args []string) error {
	a.addCompletions(root)
	typed := a.process.Args[len(args)-1]
	oneDash := strings.HasPrefix(typed, "-") && !strings.HasPrefix(typed, "--")
	if oneDash {
		args[len(args)-1] = "-" + typed
	}
	var offers strings.Builder
	root.SetArgs(args)
	root.SetOut(&offers)
	root.SetErr(io.Discard)
	err := root.ExecuteContext(ctx)
	for offer := range strings.Lines(offers.String()) {
		if oneDash && strings.HasPrefix(offer, "--") {
			offer = offer[1:]
		}
		_, _ = io.WriteString(a.out, offer) // The printer remembers a failure.
	}
	return err
}

// addCompletions goes by the placeholders in usage lines and help, such as JOB, so a new command needs nothing more.
func (a *app) addCompletions(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.addCompletions(sub)
	}
	if cmd.HasSubCommands() || cmd.ValidArgs != nil {
		return
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return a.offer(cmd, placeholderAt(cmd, len(args)), args, typed)
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if kind, ok := flagKinds[flag.Name]; ok && !takesAgentFlags(cmd) {
			placeholder = kind
		}
		if flag.NoOptDefVal == "" {
			// It fails only for a flag that does not exist, or has been given a function already.
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
				return a.offer(cmd, placeholder, args, typed)
			})
		}
	})
}

// flagKinds are the placeholders of the flags whose help does not name one kind, as when it says only NAME or ID.
var flagKinds = map[string]string{
	"namespace": "NAMESPACE", "job": "JOB", "task": "TASK", "policy": "POLICY", "role-name": "ROLE", "alloc": "ALLOC",
	"topic": "TOPIC", "for": "JOB-GOAL", "goal": "REBALANCE-GOAL", "rebalance": "REBALANCE-GOAL",
}

// placeholderAt returns what a command's usage line calls one of its arguments, or "".
func placeholderAt(cmd *cobra.Command, position int) string {
	placeholders := slices.DeleteFunc(strings.Fields(cmd.Use)[1:], func(word string) bool { return word == "[flags]" || strings.HasPrefix(word, "-") })
	if last := len(placeholders) - 1; last >= 0 && strings.Contains(placeholders[last], "...") {
		position = min(position, last)
	}
	if position >= len(placeholders) {
		return ""
	}
	placeholder := strings.Trim(placeholders[position], "[].")
	if byJob, _ := cmd.Flags().GetBool("job"); byJob && placeholder == "ALLOC" {
		return "JOB"
	}
	return placeholder
}

// offer returns what could take the place of a placeholder. It says nothing of a failure, which would garble the prompt.
func (a *app) offer(cmd *cobra.Command, placeholder string, args []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	directive := cobra.ShellCompDirectiveNoFileComp
	for kind := range strings.SplitSeq(placeholder, "|") {
		if namesLocalFile(cmd, kind) {
			directive = cobra.ShellCompDirectiveDefault
		}
		for _, word := range fixedWords[kind] {
			if strings.HasPrefix(word, typed) {
				offers = append(offers, word)
			}
		}
		source := nameSources[kind]
		if source == nil || cmd.Flags().Lookup("address") == nil {
			continue
		}
		s, err := a.open(ctx)
		if err != nil {
			break
		}
		for _, c := range source(s, nameRequest{cmd, args, typed}) {
			if strings.HasPrefix(c.name, typed) && words.OneLine(c.name) == c.name { // A tab or a newline would forge an offer.
				offers = append(offers, strings.TrimSuffix(c.name+"\t"+words.OneLine(c.note), "\t"))
			}
		}
		s.client.Close()
	}
	return offers, directive
}

func takesAgentFlags(cmd *cobra.Command) bool { return cmd.Flags().Lookup("dev") != nil }

func namesLocalFile(cmd *cobra.Command, placeholder string) bool {
	if placeholder == "PATH" { // It may also be that of a variable, or within an allocation.
		return cmd.Name() == "fmt" || takesAgentFlags(cmd)
	}
	return slices.Contains([]string{"FILE", "JOBFILE", "DIR", "PAYLOAD", "SCRIPT"}, placeholder)
}
