package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/bench"
	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/internal/version"
	"github.com/drover-sched/drover/internal/words"
)

var defaultWorkloads = []string{"bulk", "live"}

type benchCommand struct {
	*app
	options      bench.Options
	list, asJSON bool
}

func (a *app) bench() *cobra.Command {
	c := &benchCommand{app: a}
	cmd := &cobra.Command{
		Use: "bench [flags] [WORKLOAD...]", Short: "Measure a server on this machine, with simulated nodes",
		Long: `Measure a server on this machine, with simulated nodes.

Each workload starts a durable server of its own on loopback, and removes it after.
With none named, it runs bulk and live.`,
		Example: "  drover bench\n  drover bench -list\n  drover bench -scale 0.1 -data-dir /var/lib churn queries",
		RunE:    func(cmd *cobra.Command, names []string) error { return c.run(cmd.Context(), names) },
	}
	flags := cmd.Flags()
	flags.Float64Var(&c.options.Scale, "scale", 1, "`FACTOR` by which to multiply each workload's size (default 1)")
	flags.StringVar(&c.options.Parent, "data-dir", "", "`DIR` on the disk to measure, in which to make the server's own (default the temporary one)")
	flags.BoolVar(&c.list, "list", false, "list the workloads, and run none")
	flags.BoolVar(&c.asJSON, "json", false, "print JSON")
	return cmd
}

func (c *benchCommand) run(ctx context.Context, names []string) error {
	if scale := c.options.Scale; !(scale > 0 && scale <= bench.MaxScale) {
		return usagef("-scale must be above 0 and at most %d, not %v", bench.MaxScale, scale)
	}
	chosen, err := chooseWorkloads(names)
	if err != nil {
		return err
	}
	if c.list {
		return c.listWorkloads()
	}
	if c.options.Executable, err = os.Executable(); err != nil {
		return err
	}
	c.options.Env, c.options.Parent = c.process.Env, cmp.Or(c.options.Parent, os.TempDir())
	ctx, stop := outliveTerminal(ctx)
	defer stop()
	c.err.Linef("Drover v%s on %s/%s with %s, writing under %s", version.Current().Version, runtime.GOOS, runtime.GOARCH,
		words.Count(runtime.NumCPU(), "core"), c.options.Parent)
	if err := c.measure(ctx, chosen); err != nil {
		return err
	}
	if len(names) == 0 {
		others := slices.DeleteFunc(workloadNames(), func(name string) bool { return slices.Contains(defaultWorkloads, name) })
		c.err.Heading("There are also: %s. `drover bench -list` describes them.", strings.Join(others, ", "))
	}
	return nil
}

// measure prints the results that it has, even if a later workload fails.
func (c *benchCommand) measure(ctx context.Context, workloads []bench.Workload) (err error) {
	results := []bench.Result{}
	for _, workload := range workloads {
		meter := c.err.Meter()
		c.options.Progress = func(p bench.Progress) { meter.Show(p.Workload+": "+p.Step, int64(p.Done), int64(p.Total)) }
		var result bench.Result
		result, err = workload.Run(ctx, c.options)
		if meter.Close(); err != nil {
			break
		}
		if results = append(results, result); !c.asJSON {
			printBenchResult(c.out, result)
		}
	}
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if c.asJSON {
		err = errors.Join(err, c.out.JSON(results))
	}
	return err
}

func workloadNames() (names []string) {
	for _, workload := range bench.Workloads() {
		names = append(names, workload.Name)
	}
	return names
}

func chooseWorkloads(names []string) (chosen []bench.Workload, _ error) {
	if len(names) == 0 {
		names = defaultWorkloads
	}
	known := workloadNames()
	for _, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, usagef("unknown workload %q%s; `drover bench -list` lists them", name, suggest.Hint(name, known))
		}
		chosen = append(chosen, bench.Workloads()[at])
	}
	return chosen, nil
}

func (c *benchCommand) listWorkloads() error {
	if c.asJSON {
		return c.out.JSON(bench.Workloads())
	}
	rows := output.NewTable("Workload", "At scale 1")
	for _, workload := range bench.Workloads() {
		rows.Add(workload.Name, workload.Summary)
	}
	c.out.Table(rows)
	return nil
}
