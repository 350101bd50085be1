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

func TestEachCommandPrintsJSONOrHasAReason(t *testing.T) {
	reasons := map[string]string{
		"agent":      "its output is a log, which has -log-json",
		"alloc exec": "its output is the command's own",
		"alloc logs": "its output is the task's own",
		"completion": "its output is a script",
		"sim run":    "its output is a trace, in the scripts' own language",
	}
	eachCommand(new(app).root(), func(cmd *cobra.Command) {
		flag := cmd.Flags().Lookup("json")
		_, excused := reasons[commandName(cmd)]
		must.Eq(t, !excused && !cmd.HasSubCommands(), flag != nil && !flag.Hidden, must.Sprint(cmd.CommandPath()))
	})
}
