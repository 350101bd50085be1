package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestDoubleDashes(t *testing.T) {
	for given, want := range map[string]string{
		"job run -detach --output -":      "job run --detach --output -",
		"run -var -x=1 -check-index=3 f":  "run --var -x=1 --check-index=3 f",
		"alloc logs -f -n 5 -h":           "alloc logs --f --n 5 -h",
		"stop -purge -- -odd":             "stop --purge -- -odd",
		"agent -dev -node -server -dc -a": "agent --dev --node -server --dc -a",
	} {
		must.Eq(t, strings.Fields(want), doubleDashes(new(app).root(), strings.Fields(given)))
	}
}

func TestCommandFirst(t *testing.T) {
	for given, want := range map[string]string{
		"-yes job stop web":                "job stop -yes web",
		"job -json status web":             "job status -json web",
		"-namespace job job status -json":  "job status -namespace job -json",
		"--namespace=x -json node status":  "node status --namespace=x -json",
		"-job web eval list":               "eval list -job web",
		"-job alloc logs web":              "alloc logs -job web",
		"-yes jbo stop web":                "jbo stop web -yes",
		"help alloc logs":                  "help alloc logs",
		"alloc exec -task main 5f3a ls -l": "alloc exec -task main 5f3a ls -l",
		"-version":                         "-version",
	} {
		must.Eq(t, strings.Fields(want), commandFirst(new(app).root(), strings.Fields(given)))
	}
}

func TestOutputThatCannotBeWrittenFailsTheCommand(t *testing.T) {
	reader, closed := io.Pipe()
	must.NoError(t, reader.Close())
	var stderr strings.Builder
	must.Eq(t, 1, Run(t.Context(), Process{Args: []string{"version"}, Stdout: closed, Stderr: &stderr}))
	must.StrContains(t, stderr.String(), "closed pipe")
}

func TestEachCommandHasHelpAndExamplesThatParse(t *testing.T) {
	eachCommand(new(app).root(), func(cmd *cobra.Command) {
		must.NotEq(t, "", cmd.Short, must.Sprint(cmd.CommandPath()))
		must.NotEq(t, "", cmd.Example, must.Sprint(cmd.CommandPath()))
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			must.True(t, flag.Hidden || flag.Usage != "", must.Sprint(cmd.CommandPath(), " -", flag.Name))
		})
		for example := range strings.Lines(cmd.Example) {
			root := new(app).root()
			found, args, err := root.Find(doubleDashes(root, strings.Fields(example)[1:]))
			must.NoError(t, err)
			must.False(t, found.HasSubCommands(), must.Sprint(example))
			must.True(t, cmd.HasSubCommands() || found.Name() == cmd.Name(), must.Sprint(example, " is no example of ", cmd.CommandPath()))
			must.NoError(t, found.ParseFlags(args), must.Sprint(example))
			must.NoError(t, found.ValidateArgs(found.Flags().Args()), must.Sprint(example))
		}
	})
}

func TestEachCommandPrintsJSON(t *testing.T) {
	eachCommand(new(app).root(), func(cmd *cobra.Command) {
		flag, printsScript := cmd.Flags().Lookup("json"), cmd.Name() == "completion"
		must.Eq(t, !printsScript && !cmd.HasSubCommands(), flag != nil && !flag.Hidden, must.Sprint(cmd.CommandPath()))
	})
}
