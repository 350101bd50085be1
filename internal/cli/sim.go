package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/sim"
)

func (a *app) sim() *cobra.Command {
	return group("sim", "Test the scheduler in a simulated cluster", "  drover sim fuzz -runs 1000", a.simFuzz(), a.simRun(), a.simWhatIf())
}

func (a *app) simFuzz() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fuzz [flags]", Short: "Check the scheduler's invariants in generated runs",
		Long:    "Check the scheduler's invariants in generated runs. If one breaks, print a short script that replays it.",
		Example: "  drover sim fuzz -seed 1 -runs 1000\n  drover sim fuzz -seed 42 -runs 1 -trace",
		Args:    takes(0, 0),
	}
	var config sim.FuzzConfig
	cmd.Flags().Uint64Var(&config.Seed, "seed", 1, "the first run's seed `N`; each run after has the next (default 1)")
	cmd.Flags().IntVar(&config.Runs, "runs", 100, "make `M` runs (default 100)")
	asJSON := cmd.Flags().Bool("json", false, "print the runs' coverage as JSON")
	trace := cmd.Flags().Bool("trace", false, "print every command and decision")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if config.Runs < 1 {
			return usagef("-runs is %d, and must be at least 1", config.Runs)
		}
		if *trace && *asJSON {
			return usagef("give -trace or -json, not both")
		} else if *trace {
			config.Trace = a.out
		}
		result, err := sim.Fuzz(cmd.Context(), config)
		if violation, broken := errors.AsType[*sim.Violation](err); broken {
			return cmp.Or(a.printViolation(result, violation, *asJSON), fmt.Errorf("seed %d: %w", violation.Seed, err))
		}
		if err != nil {
			return fmt.Errorf("stopped after %d runs that held: %w", result.Runs, err)
		}
		if *asJSON {
			return a.out.JSON(result)
		}
		return a.printCoverage(config.Seed, result)
	}
	return cmd
}

func (a *app) printViolation(result sim.FuzzResult, violation *sim.Violation, asJSON bool) error {
	if asJSON {
		return a.out.JSON(struct {
			sim.FuzzResult
			Violation *sim.Violation
		}{result, violation})
	}
	a.out.Linef("# Save this, and replay it with: drover sim run -seed %d FILE", violation.Seed)
	_, err := fmt.Fprintln(a.out, strings.Join(violation.Script, "\n"))
	return err
}

func (a *app) printCoverage(seed uint64, result sim.FuzzResult) error {
	columns := tabwriter.NewWriter(a.out, 0, 0, output.ColumnGap, ' ', 0)
	for _, what := range slices.Sorted(maps.Keys(result.Coverage)) {
		fmt.Fprintf(columns, "%s\t%d\n", what, result.Coverage[what])
	}
	fmt.Fprintf(columns, "\nEvery invariant held, for seeds %d to %d.\n", seed, seed+uint64(result.Runs-1))
	return columns.Flush()
}

func (a *app) simRun() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run [flags] SCRIPT", Short: "Play a script, and check the scheduler's invariants",
		Long:    "Play a script, or standard input if SCRIPT is -, then heal the cluster. Print each decision, and check every invariant.",
		Example: "  drover sim run drain.txt",
		Args:    takes(1, 1),
	}
	seed := cmd.Flags().Uint64("seed", 1, "the seed `N` of the IDs (default 1)")
	asJSON := cmd.Flags().Bool("json", false, "print the Trace, and any Violation, as JSON")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		name, text, err := a.readText(args[0])
		if err != nil {
			return err
		}
		replay := a.replayForPeople
		if *asJSON {
			replay = a.replayAsJSON
		}
		if err := replay(splitLines(string(text)), *seed); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}
	return cmd
}

func (a *app) replayForPeople(script []string, seed uint64) error {
	err := sim.Replay(script, sim.Config{Seed: seed, Trace: a.out})
	if err == nil {
		a.out.Linef("Every invariant held.")
	}
	return err
}

func (a *app) replayAsJSON(script []string, seed uint64) error {
	var trace strings.Builder
	err := sim.Replay(script, sim.Config{Seed: seed, Trace: &trace})
	violation, broken := errors.AsType[*sim.Violation](err)
	if err != nil && !broken {
		return err
	}
	return cmp.Or(a.out.JSON(struct {
		Trace     []string
		Violation *sim.Violation `json:",omitempty"`
	}{splitLines(trace.String()), violation}), err)
}

func splitLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }
